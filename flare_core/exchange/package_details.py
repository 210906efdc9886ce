"""The details that say how a case was measured. Only those listed here travel, and only in the form expected."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort, Texts
from flare_core.errors import InputError
from flare_core.features.partner import FIELDS, PartnerSettings
from flare_core.tables.details import Detail
from flare_core.tables.identifying import Identifiers
from flare_core.tables.names import tidy
from flare_core.tables.radiomics import radiomics_settings, settings_text

LONGEST_WORDS = 100
NUMBER = r"-?\d{1,5}([.,]\d+)?(e-\d+)?"
SPACING = rf"[(\[]{NUMBER}(, ?{NUMBER}){{1,2}}[)\]]"
OWN_FEATURES = r"flare-[a-z]+-\d+( [\w.-]{1,80} [0-9a-f]{8})?"  # An encoder's hash can look like a hospital number.
SETTINGS, IMAGE_TYPES = "diagnostics_Configuration_Settings", "diagnostics_Configuration_EnabledImageTypes"
WORDED = {
    Detail.FEATURE_SET: "Version of the features",
    Detail.MASK_ORIGIN: "Masks",
    Detail.SCANNER: "Scanners",
    Detail.KERNEL: "Kernels",
}
"""The details that are free text, each with its title. The preview shows all their values."""
FORMS = {
    Detail.GRADE: r"CT-\d",
    Detail.SEVERITY_SCORE: r"\d\d?([.,]0)?",
    Detail.THICKNESS: r"\d\d?([.,]\d+)?",
    Detail.CONTRAST: "yes|no",
    Detail.MATCHED_REGION: "lungs|lesions",
    "diagnostics_Image-original_Dimensionality": r"\dD",
    "diagnostics_Image-original_Minimum": NUMBER,
    "diagnostics_Image-original_Spacing": SPACING,
    "diagnostics_Image-interpolated_Minimum": NUMBER,
    "diagnostics_Image-interpolated_Maximum": NUMBER,
    "diagnostics_Image-interpolated_Spacing": SPACING,
}


def shareable_details(cohort: Cohort, identifiers: Identifiers) -> dict[str, Texts]:
    """Return the details that may leave the hospital. A value that is not as expected becomes unknown."""
    cleaners: dict[str, Callable[[str], str]] = {
        **dict.fromkeys(WORDED, partial(_words, identifiers)),
        **{name: partial(_in_form, form) for name, form in FORMS.items()},
        Detail.FEATURE_SET: lambda text: _in_form(OWN_FEATURES, text) or _words(identifiers, text),
        Detail.WRONG_MASKS: lambda text: text and "yes",
        Detail.MATCHED_SETTINGS: _matched_settings,
    }
    details = _radiomics_settings(cohort)
    for name, clean in cleaners.items():
        codes, values = pd.factorize(cohort.detail(name))
        details[str(name)] = np.array(list(map(clean, values)), dtype=object)[codes]
    return {name: texts for name, texts in details.items() if any(texts)}


def _words(identifiers: Identifiers, text: str) -> str:
    return "" if len(text) > LONGEST_WORDS or identifiers.are_in(text) else tidy(text)


def _in_form(form: str, text: str) -> str:
    return text if re.fullmatch(form, text) else ""


def _matched_settings(text: str) -> str:
    with suppress(ValueError, TypeError, AttributeError):
        return settings_text(PartnerSettings.from_json(json.loads(text)))
    return ""


def _radiomics_settings(cohort: Cohort) -> dict[str, Texts]:
    """PyRadiomics records whatever it was passed, paths included, so its settings are read and written anew."""
    details = {name: np.full(len(cohort), "", dtype=object) for name in (SETTINGS, IMAGE_TYPES)}
    for site in cohort.site_names:
        with suppress(InputError):
            settings, rows = radiomics_settings(cohort, site), cohort.at(site)
            details[SETTINGS][rows] = json.dumps({key: getattr(settings, field) for key, field in FIELDS.items()})
            details[IMAGE_TYPES][rows] = json.dumps({"Original": {}})
    return details
