"""The site report: the Adapt, Results and Audit pages for print. It names no case, patient, reader or file."""

from datetime import date

import numpy as np

from flare_core.audit.data import STAGES
from flare_core.audit.figures.maps import map_figure
from flare_core.audit.projections import Method
from flare_core.exchange.report import Block, Picture, Points, Table, Words, to_html
from flare_core.methods.card import Basis, Card
from flare_core.methods.catalogue import METHODS
from flare_core.tables.details import Detail
from flare_core.tables.provenance import measurement_warnings, of_slices, stated
from flare_core.ui.audit_pictures import STAGE_TITLES
from flare_core.ui.report_scores import accuracy, by_protocol, flow_of_cases, source_verdict
from flare_core.ui.runs import RunView
from flare_core.ui.scores import accuracy_sentence
from flare_core.ui.shell import NOTICE
from flare_core.ui.text import counted, plain
from flare_core.workflows.outcomes import chosen
from flare_core.workflows.pictures import DRIFT, PROTOCOL, SEPARABILITY, SIMILARITY, Pictures, audit_cases, map_name

STALE = "**These results are stale.** The labels, classes or sites have changed since this model was trained."
MAPS: tuple[Method, ...] = ("t-SNE", "UMAP")
MAP_PX = 290
QUESTIONS = {
    SIMILARITY: "Are the classes apart?",
    SEPARABILITY: "Can the sites still be told apart?",
    PROTOCOL: "Does the protocol give the label away?",
    DRIFT: "Which features drift?",
}
LIMITS = (
    "The accuracy holds for cases like those that were scored, at this site. A new scanner, protocol or kind of "
    "patient needs a new spot check.",
    "The labels are taken as the truth. Where they are wrong, so are the scores.",
    "An interval covers the chance in which cases were scored, not the chance in training.",
)
CT_LIMITS = (
    "Opacity is not specific: the segmenter cannot tell pneumonia from oedema, fibrosis or collapse.",
    "The route from DICOM to severity has not been validated against clinical outcomes.",
)


def site_report(view: RunView, card: Card) -> bytes:
    """Return the HTML file for a run whose audit is complete. `card` has the threshold in force."""
    pictures = Pictures(view.project, view.run.id)
    lead = [Words(f"Written on {date.today():%d %b %Y}. {NOTICE}", "small"), *[Words(STALE, "warning")] * view.stale]
    lead.append(Words(f"{accuracy_sentence(view)} {card.origin} **{view.outcome.trial.verdict(card).finding}.**"))
    silent = DRIFT if of_slices(view.snapshot.cohort) else None  # An encoder's features mean nothing to a reader.
    sections: list[tuple[str, list[Block]]] = [
        ("Flow of cases", flow_of_cases(view, card)),
        ("Labels", _labels(view, card)),
        ("Settings", [_settings(view, card)]),
        ("Accuracy at my site", accuracy(view, card)),
        ("Accuracy by scanner and slice thickness", by_protocol(view, card)),
        ("Did the partner sites help?", source_verdict(view, card)),
        ("Audit: what adapting did to the features", _maps(view, pictures)),
        *((f"Audit: {title.lower()}", _panel(pictures, name)) for name, title in QUESTIONS.items() if name != silent),
        ("Limits", [_limits(view, card)]),
    ]
    return to_html(f"Site report: {card.target}", lead, sections)


def _labels(view: RunView, card: Card) -> list[Block]:
    outcome, rows = view.outcome, []
    learnt = outcome.cases(view.snapshot).sites[outcome.learnt]
    for site in sorted(view.project.sites(), key=lambda site: site.name != card.target):
        if site.name in outcome.sizes:
            counts = [*site.counts.items(), ("hidden", site.hidden)]
            labels = ", ".join(f"{name}: {count:,}" for name, count in counts if count) or "none"
            name, used = site.name + " (my site)" * (site.name == card.target), np.count_nonzero(learnt == site.name)
            rows.append([name, site.meaning, f"{site.cases:,}", labels, f"{used:,}"])
    heads = ["Site", "Labels mean", "Cases", "Labels", "Learnt from"]
    return [Table(rows, heads), Words("No model learns from a hidden label, or from one of the spot check.", "small")]


def _settings(view: RunView, card: Card) -> Table:
    choice, cases = chosen(view.project, view.run.id), view.outcome.cases(view.snapshot)
    aim = "set by hand" if choice.threshold else "which weighs misses and false alarms alike"
    aim = f"which aims to miss at most 1 in {choice.one_in}" if choice.one_in else aim
    facts = {
        "Method": f"{METHODS[card.method].title}, seed {card.seed}, on the {card.device}",
        "Features": f"{len(card.feature_names):,}" + (f", version {card.feature_set}" if card.feature_set else ""),
        "Masks": "; ".join(stated(cases, Detail.MASK_ORIGIN)),
        "Partner sites' weights": ", ".join(f"{site} ({weight:.0%})" for site, weight in card.source_weights.items()),
        "Threshold": f"{card.positive} from a probability of {card.threshold:.2f}, {aim}" * (len(card.classes) == 2),
        "Trained": f"{view.run.time.astimezone():%d %b %Y, %H:%M}, run {view.run.id}, FLARE {card.release}",
        "Data fingerprint": view.run.fingerprint[:12],
    }
    return Table([fact for fact in facts.items() if fact[1]])


def _maps(view: RunView, pictures: Pictures) -> list[Block]:
    cases = audit_cases(view.outcome, view.snapshot)
    stages = " ".join(f"**{title}:** {meaning}" for title, meaning in STAGE_TITLES.values())
    blocks: list[Block] = [Words(f"Alike cases lie close together. {stages}", "small")]
    for method in MAPS:
        maps = {STAGE_TITLES[stage][0]: pictures.map(map_name(method, stage)) for stage in STAGES}
        for colour_by in ("site", "class"):
            figures = [map_figure(each, cases, colour_by).update_layout(title=title) for title, each in maps.items()]
            verdicts = [each.verdict for each in maps.values() if colour_by == "site"]
            blocks.append(Picture.of(*figures, title=f"{method}, by {colour_by}", captions=verdicts, height_px=MAP_PX))
    return blocks


def _panel(pictures: Pictures, name: str) -> list[Block]:
    panel = pictures.panel(name)
    drawn = [Picture.of(figure, title="") for figure in panel.figures]
    return [*(Words(plain(verdict)) for verdict in panel.verdicts), *drawn]


def _limits(view: RunView, card: Card) -> Points:
    cases, trial = view.outcome.cases(view.snapshot), view.outcome.trials.accuracy
    limits = [f"The accuracy rests on {trial.evidence.of(len(trial.rows))}."] if len(trial.rows) else []
    if view.project.meanings_differ():
        limits.append("The sites' labels mean different things, so a partner's labels may mislead the model.")
    if card.basis is Basis.SOURCE_ONLY:
        limits.append(card.origin)
    if chosen(view.project, view.run.id).threshold:
        limits.append("A threshold that is chosen by looking at the scores flatters them.")
    if unseen := int(view.snapshot.cohort.at(card.target).sum()) - view.outcome.sizes[card.target]:
        limits.append(f"This report leaves out {counted(unseen, 'case')} added since the model was trained.")
    limits += [*measurement_warnings(cases), *LIMITS, *(CT_LIMITS if card.feature_set and not of_slices(cases) else ())]
    return Points([*map(plain, limits), NOTICE])
