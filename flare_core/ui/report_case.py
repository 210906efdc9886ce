"""The case report: an opened case for print. It names the patient as the pages do."""

from datetime import date

import numpy as np
import pandas as pd

from flare_core.audit.colours import class_colours
from flare_core.audit.figures.reasons import views_figure
from flare_core.cohort import Cohort
from flare_core.errors import InputError
from flare_core.evaluation.summary import probability_meaning
from flare_core.exchange.report import Block, Gallery, Picture, Points, Table, Words, to_html
from flare_core.methods.catalogue import METHODS
from flare_core.tables.details import ACQUISITION, Detail, wrongly_segmented
from flare_core.tables.provenance import of_slices
from flare_core.ui.opinion import called, measurement, prediction_of
from flare_core.ui.reason_words import reason_lines, summary
from flare_core.ui.report_site import CT_LIMITS, STALE
from flare_core.ui.runs import RunView
from flare_core.ui.scores import accuracy_sentence, card_in_force
from flare_core.ui.shell import NOTICE
from flare_core.ui.text import plain
from flare_core.ui.why import HOW
from flare_core.workflows.explaining import load_explainer
from flare_core.workflows.images.viewing import case_pictures
from flare_core.workflows.reporting.key_slices import key_slices
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.viewing import CaseScan
from flare_core.workspace import Project, Snapshot

SIDES = {"": "Both lungs", "_right": "Right", "_left": "Left"}
VOLUMES = {
    "Lung": ("volume_lung{}_ml", "{:,.0f} mL"),
    "Opacity": ("volume_lesion{}_ml", "{:,.0f} mL"),
    "Ground-glass": ("volume_ground_glass{}_ml", "{:,.0f} mL"),
    "Consolidation": ("volume_consolidation{}_ml", "{:,.0f} mL"),
    "Involvement": ("volume_lesion{}_percent", "{:.1f}%"),
}
WRONG = "**A reader has marked the segmentation as wrong.** No volume, grade or prediction is given."


def case_report(project: Project, snapshot: Snapshot, view: RunView | None, row: int) -> bytes:
    """Return the HTML file for one of a snapshot's cases, with what the run says of it, if there is one."""
    case = snapshot.visible.take(np.array([row]))
    site, case_id, is_wrong = case.sites[0], case.case_ids[0], bool(wrongly_segmented(case)[0])
    name = Intake(project, site).record().names.get(case_id, case_id)
    found = prediction_of(view, site, case_id) if view and not is_wrong else None
    about = f"{plain(site)}. Written on {date.today():%d %b %Y}. It names a patient: keep it in the hospital."
    doubts = dict.fromkeys([case.detail(Detail.FLAGS)[0]] if found is None else [found["needs_reader"], found["note"]])
    lead = [Words(f"{about} {NOTICE}", "small"), *[Words(WRONG, "warning")] * is_wrong]
    if doubt := ". ".join(plain(each).removesuffix("\\.") for each in doubts if each):
        lead.append(
            Words("**Needs a reader:** " * bool(found is not None and found["needs_reader"]) + f"{doubt}.", "warning")
        )
    sections = [
        ("Prediction", [] if is_wrong else _prediction(case, view, found)),
        ("Key slices", _slices(project, case, view.run.id if view and found is not None else None)),
        ("Volumes and grade", [] if is_wrong else _volumes(case, measurement(snapshot, row))),
        ("Reasons", _reasons(view, case, found["prediction"]) if view and found is not None else []),
    ]
    return to_html(f"Case report: {name}", lead, sections)


def _prediction(case: Cohort, view: RunView | None, found: pd.Series | None) -> list[Block]:
    label = f"Labelled **{plain(case.label_names[0])}**." if case.labelled[0] else "Unlabelled."
    if view is None or found is None:
        why = "there is no model yet" if view is None else "the model is for another site, or older than this case"
        return [Words(f"**Not predicted:** {why}. {label}")]
    if pd.isna(found["prediction"]):
        return [Words(f"**Not predicted.** {label}")]
    card = card_in_force(view)
    learnt = " The model learnt from this label." * bool(view.outcome.learnt[_row_in(view, case)])
    threshold = f", threshold {card.threshold:.2f}" * (len(card.classes) == 2)
    model = (
        f"Method {METHODS[card.method].title}, run {view.run.id} of {view.run.time.astimezone():%d %b %Y}{threshold}."
    )
    return [
        *[Words(STALE, "warning")] * view.stale,
        Words(f"Predicted {called(found, view)}. {label}{learnt}"),
        Words(f"{accuracy_sentence(view)} {plain(probability_meaning(card))} {card.origin} {plain(model)}", "small"),
    ]


def _slices(project: Project, case: Cohort, run_id: int | None) -> list[Block]:
    site, case_id = case.sites[0], case.case_ids[0]
    scan = CaseScan(Intake(project, site), case_id)
    try:
        if scan.file.exists():
            found = key_slices(scan)
            return [Gallery([Picture(jpeg, title) for title, jpeg in found.pictures]), Words(found.legend, "small")]
        pictures = [Picture(png, "", [caption]) for caption, png in case_pictures(project, site, case_id, run_id)]
    except InputError as error:
        return [Words(plain(error), "warning")]
    return [Gallery(pictures)] if pictures else []


def _volumes(case: Cohort, graded: str) -> list[Block]:
    values = dict(zip(case.feature_names, case.features[0], strict=True))
    rows = []
    for title, (column, style) in VOLUMES.items():
        by_side = [values.get(column.format(side), np.nan) for side in SIDES]
        if not np.isnan(by_side).all():
            rows.append([title, *("" if np.isnan(value) else style.format(value) for value in by_side)])
    if not rows:
        return []
    if score := case.detail(Detail.SEVERITY_SCORE)[0]:
        graded += f" Its CT severity score is {plain(score)} of 25."
    words = {**ACQUISITION, Detail.THICKNESS: "thickness in mm", Detail.MASK_ORIGIN: "masks"}
    made = " ".join(f"{word.capitalize()}: {text}." for name, word in words.items() if (text := case.detail(name)[0]))
    return [Words(graded), Table(rows, ["", *SIDES.values()]), Words(plain(f"{made} {CT_LIMITS[0]}"), "small")]


def _reasons(view: RunView, case: Cohort, prediction: object) -> list[Block]:
    if of_slices(case):  # Its heat map is its reason: an encoder's features mean nothing to a reader.
        return []
    card, row = card_in_force(view), _row_in(view, case)
    explainer = load_explainer(view.project, view.run.id, view.outcome, view.outcome.cases(view.snapshot))
    if prediction not in card.classes or row not in explainer.slopes.rows:
        return []
    found, sites = explainer.explain(row, card.classes.index(prediction)), explainer.reference.site_names
    where = "My labels" if card.target in sites else f"Partner site{'s' * (len(sites) > 1)}"
    blocks: list[Block] = [Words(summary(found, len(card.feature_names)))]
    if len(found.views) > 1:
        figure = views_figure(found, class_colours(card.classes, card.positive))
        blocks.append(Picture.of(figure, title="How far each view pushes"))
    for name in (found.called, found.rival):
        if lines := [". ".join(reason_lines(reason, where)) for reason in found.reasons if reason.towards == name]:
            blocks += [Words(f"**For {plain(name)}**"), Points(lines)]
    return [*blocks, Words(HOW, "small")]


def _row_in(view: RunView, case: Cohort) -> int:
    cases = view.outcome.cases(view.snapshot)
    return int(np.argmax((cases.sites == case.sites[0]) & (cases.case_ids == case.case_ids[0])))
