"""Columns that describe a case, or how it was measured, and are never features."""

from enum import StrEnum

from flare_core.cohort import Cohort, Mask
from flare_core.tables.names import words
from flare_core.tables.sheet import Sheet

INVOLVEMENT = "volume_lesion_percent"
"""The feature that holds the share of the lungs that is opaque."""
UNREADABLE = "This file could not be read."
"""The flag of a slice that has no features."""
LOBE_PREFIX = "lobe_"
SETTINGS_PREFIXES = ("diagnostics_Configuration_", "diagnostics_Image-")


class Detail(StrEnum):
    """What `flare measure` writes beside the features. The first column tells its tables from any other."""

    FEATURE_SET = "feature_set"
    MASK_ORIGIN = "mask_origin"
    GRADE = "ct_grade"
    SEVERITY_SCORE = "ct_severity_score"
    FLAGS = "flags"
    WRONG_MASKS = "segmentation_wrong"
    SCANNER = "scanner"
    KERNEL = "kernel"
    THICKNESS = "slice_thickness_mm"
    CONTRAST = "contrast"
    MATCHED_REGION = "matched_region"
    MATCHED_SETTINGS = "matched_settings"


ACQUISITION = {
    Detail.SCANNER: "scanner",
    Detail.KERNEL: "kernel",
    Detail.THICKNESS: "thickness",
    Detail.CONTRAST: "contrast",
}
"""How a scan was made, in the words that users see."""


def wrongly_segmented(cohort: Cohort) -> Mask:
    """Return the cases whose segmentation a reader has marked as wrong."""
    return cohort.detail(Detail.WRONG_MASKS) != ""


def detail_columns(sheet: Sheet) -> dict[str, str]:
    """Return FLARE's own columns and PyRadiomics' settings, each with its name in a cohort's `details`."""
    columns = {name: name for name in sheet.columns if name.startswith(SETTINGS_PREFIXES)}
    if sheet.find(Detail.FEATURE_SET):
        ours = {name: "_".join(words(name)) for name in sheet.columns}
        columns |= {name: own for name, own in ours.items() if own in tuple(Detail) or own.startswith(LOBE_PREFIX)}
    return columns
