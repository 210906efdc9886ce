"""From a measured scan and its row of predictions to its DICOM results. Here it is decided what may go out."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import SimpleITK as sitk

from flare_core.ct.inventory import Series
from flare_core.errors import InputError
from flare_core.exchange.dicom.findings import Findings, Prediction
from flare_core.exchange.dicom.results import Results
from flare_core.exchange.dicom.segments import segment_numbers
from flare_core.exchange.dicom.source import Source
from flare_core.methods.referral import WRONG_MASKS
from flare_core.tables.details import INVOLVEMENT, Detail
from flare_core.workflows.roots import check_stored_paths
from flare_core.workflows.scans.preview import Preview
from flare_core.workflows.scans.store import Store
from flare_core.workflows.scans.viewing import GONE, measured_volume

SAME_PERCENT = 0.051  # A spreadsheet may have rounded the involvement to one decimal.
NO_CALL = "No prediction: no model has predicted this scan."
STALE = "No prediction: the labels or the cases have changed since the model was trained."
OTHER_MEASUREMENT = "No prediction: the one at hand is for another measurement of this scan."

Cases = Mapping[str, Callable[[], Results]]
"""By case id, what makes the case's results, or raises an InputError that says why it has none."""


@dataclass(frozen=True)
class Calls:
    """The rows of a table of predictions by case id, the class that their probability is of, and why one may lack."""

    rows: Mapping[str, Mapping[str, Any]]
    positive: str | None = None
    lacking: str = NO_CALL


def results_of(case_id: str, series: Series, store: Store, key: str, calls: Calls, *, wrong: bool = False) -> Results:
    """Return the results of the measurement `key`. `wrong` says that a reader has rejected its masks."""
    check_stored_paths(file.path for file in series.files)
    source, found, row = Source.read(series), store.get(key), calls.rows.get(case_id)
    if found is None:
        raise InputError(GONE)
    if wrong or (row and row["needs_reader"] == WRONG_MASKS):
        findings = Findings(measurement=key, withheld=f"{WRONG_MASKS}.")
    else:
        prediction, why_none = _prediction(row, found.features[INVOLVEMENT], calls)
        findings = Findings(
            measurement=key,
            features={name: round(value, 2) for name, value in found.features.items() if name.startswith("volume_")},
            grade=found.details[Detail.GRADE],
            own_masks="own" in found.details[Detail.MASK_ORIGIN],
            prediction=prediction,
            notes=tuple(filter(None, [why_none, found.details[Detail.FLAGS]])),
        )
    return Results(source, findings, lambda: _segments(series, store.preview(key)))


def _prediction(row: Mapping[str, Any] | None, percent: float, calls: Calls) -> tuple[Prediction | None, str]:
    """Return the prediction, or why there is none."""
    if row is None:
        return None, calls.lacking
    if not isinstance(call := row["prediction"], str) or not call:
        return None, "No prediction: the model refused this scan. It needs a reader."
    if not math.isclose(row.get("involvement_percent", math.nan), percent, abs_tol=SAME_PERCENT):
        return None, OTHER_MEASUREMENT
    column, of = f"probability_{call}", call
    if column not in row:
        column, of = "probability", calls.positive or ""
    probability, basis = round(float(row[column]), 3), row.get("basis", "")
    return Prediction(call=call, probability=probability, of=of, needs_reader=row["needs_reader"], basis=basis), ""


def _segments(series: Series, preview: Preview | None) -> sitk.Image:
    """Place the masks that the viewer shows in patient space."""
    if preview is None:
        raise InputError(GONE)
    masks = preview.masks()
    return masks.placed(segment_numbers(masks.lungs, masks.lesions), measured_volume(series, preview))
