"""What a reader is told of a case once they have labelled it."""

import numpy as np
import pandas as pd

from flare_core.methods.involvement import involvement
from flare_core.tables.details import Detail, wrongly_segmented
from flare_core.ui.runs import RunView
from flare_core.ui.scores import card_in_force
from flare_core.ui.text import plain
from flare_core.workflows.reading.waiting import Mode
from flare_core.workspace import Project, Snapshot

FIRST_COUNTS = ":gray[This case is in the spot check, which scores the model by your first label.]"
WITHHELD = ":gray[The model's opinion stays hidden in a spot check, so that it cannot sway a label.]"


def opinion(project: Project, before: Snapshot, view: RunView | None, row: int, mode: Mode) -> str:
    """Return Markdown with what the model, the scan's measurement and the other readers said of a case."""
    cases = before.cohort
    site, case_id = cases.sites[row], cases.case_ids[row]
    given = project.readings(site, case_id)
    readers = "; ".join(f"{plain(each.reader)}: {plain(each.label)}" for each in given.itertuples())
    facts = [f"{readers}."] if len(given) > 1 else []
    if before.spot_check[row] or mode is Mode.SPOT_CHECK:
        return " ".join([*facts, FIRST_COUNTS if (given["label"] != given["first_label"]).any() else WITHHELD])
    if view and (found := prediction_of(view, site, case_id)) is not None and pd.notna(found["prediction"]):
        facts.append(f"The model said {called(found, view)}.")
    return " ".join([*facts, measurement(before, row)])


def prediction_of(view: RunView, site: str, case_id: str) -> pd.Series | None:
    """Return a case's row of the worklist, if the run has predicted it."""
    if site != view.outcome.card.target:
        return None
    found = view.outcome.predictions(view.snapshot, card_in_force(view).threshold, case_id)
    return found.iloc[0] if len(found) else None


def called(prediction: pd.Series, view: RunView) -> str:
    """Return Markdown such as `**severe** (probability of severe 0.83)`."""
    of = view.outcome.card.positive or prediction["prediction"]
    return f"**{plain(prediction['prediction'])}** (probability of {plain(of)} {prediction['probability']:.2f})"


def measurement(snapshot: Snapshot, row: int) -> str:
    """Return a sentence with a scan's involvement and grade, unless its segmentation is wrong."""
    case = snapshot.cohort.take(np.array([row]))
    (percent,), (grade,) = involvement(case), case.detail(Detail.GRADE)
    if np.isnan(percent) or wrongly_segmented(case).any():
        return ""
    return f"{percent:.1f}% of the lungs is opaque" + (f" (grade {plain(grade)})." if grade else ".")
