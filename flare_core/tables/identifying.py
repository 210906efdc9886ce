"""Which names and which columns of numbers could point to a person."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort, Floats, Ints, Mask
from flare_core.tables.names import squash, words
from flare_core.tables.views import VIEWS, view_of

DATE, ID = "could be a date", "could be an id"

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
TELLING_TEXT = re.compile(
    rf"""(?<![\d.])\d{{6}} | \d+(\.\d+){{3}}  # a long number or a UID
    | (?<!\d)((19|20)\d\d[-/._ 年]\d\d?[-/._ 月]\d\d? | \d\d?[-/._ ]\d\d?[-/._ ](19|20)\d\d | \d\d?/\d\d?/\d\d)(?!\d)
    | (?<![a-z]){MONTH}[-_., ]*(\d\d?[-_., ]+)?(19|20)\d\d
    | \\ | (^|[\s\[(=])(~|[a-z]:)?/\w | \.(dcm|nii|nrrd|mha|png|jpe?g|zip)\b  # a path
    | [^\W\d]{{2}}\^[^\W\d]{{2}} | \w@\w+\.\w  # a DICOM person's name, or an e-mail address
    """,
    re.IGNORECASE | re.VERBOSE,
)
# A column's name, as words with a space between: first whatever its values, then if they are whole numbers.
EVENT = r"(study|series|scan|exam|ct|acquisition|admission|discharge|visit|birth|death)"
HOLDER = rf"({EVENT}|hospital|patient|pt|case|record|chart|file|registration|insurance|security|serial|bed|room)"
DATE_NAME = re.compile(rf"\b{EVENT}?date|datum\b|\b(fecha|timestamp|birth(?! ?weight))|\b(dob|dod|born)\b|日期")
ID_NAME = re.compile(r"\b(mrn|uid|accession|ssn|nhs|passport|zip|zipcode|postcode|postal|latitude|longitude)\b|phone")
WHOLE_DATE_NAME = re.compile(rf"^(year|month|day|yob)$|\b{EVENT} ?(year|month|week|day|time|dt)$")
WHOLE_ID_NAME = re.compile(rf"\b(id|identifier)\b|\b{HOLDER} ?(id|no|nr|num|number|code)\b|[号號]$")
AMOUNT_NAME = re.compile(r"\b(n|count|voxels|pixels|size|volume|area|surface|energy|ml|mm[23])\b")

MOST = 0.8  # of a column's values: the rest may be codes for a missing one
SAMPLE_CASES, SHORTEST_ID, LONG_NUMBER, NEARLY_ALL = 2_000, 4, 10_000, 0.98
FEWEST_REPEATS = 7  # that a measurement would show by chance, for their absence to mark an id
FIRST_YEAR, LAST_YEAR = 1900, 2100
SPREADSHEET_DAYS, UNIX_SECONDS = (36_526, 54_789), (946e6, 2_525e6)  # the years 2000 to 2050


class Identifiers:
    """Tells whether a text holds a date, a UID, a long number, a path, or the id of one of a cohort's cases."""

    def __init__(self, cohort: Cohort) -> None:
        known = map(squash, {*cohort.case_ids, *cohort.patients})
        self._known = {name for name in known if len(name) >= SHORTEST_ID and not name.isdigit()}

    def are_in(self, text: str) -> bool:
        """Return whether the text could point to a person."""
        parts = words(text)
        phrases = ("".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(max(end - 8, 0), end))
        return bool(TELLING_TEXT.search(text)) or not self._known.isdisjoint(phrases)


def dates_and_ids(cohort: Cohort) -> dict[str, str]:
    """Return the features that could be a date or an id, by their name or their values, each with the reason."""
    patients, reasons = pd.factorize(cohort.patients)[0], {}
    for name, values in zip(cohort.feature_names, cohort.features.T, strict=True):
        rows = np.flatnonzero(~np.isnan(values))
        rows = rows[:: 1 + len(rows) // SAMPLE_CASES]
        spaced = " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
        # The user may give any column a view, so only its name says that it is a measurement.
        measured = view_of(name) in set(VIEWS) - {"number"} or bool(AMOUNT_NAME.search(spaced))
        if len(rows) and (reason := _reason(spaced, values[rows], patients[rows], measured)):
            reasons[name] = reason
    return reasons


def _reason(name: str, values: Floats, patients: Ints, measured: bool) -> str:
    is_whole = _most(values % 1 == 0)
    if DATE_NAME.search(name) or (is_whole and not measured and WHOLE_DATE_NAME.search(name)):
        return DATE
    if ID_NAME.search(name) or (is_whole and not measured and WHOLE_ID_NAME.search(name)):
        return ID
    if measured and not is_whole:
        return ""
    if values.max() >= FIRST_YEAR and any(map(_most, _as_dates(values, measured))):
        return DATE
    if measured or not is_whole:
        return ""
    is_long = (values >= LONG_NUMBER).mean() >= 0.5 and not _most(values % 100 == 0)  # A count of cells is rounded.
    people, distinct = len(np.unique(patients)), len(np.unique(values))
    should_repeat = values.max() < values.min() + distinct**2 / 2 / FEWEST_REPEATS
    return ID if is_long or (should_repeat and distinct >= NEARLY_ALL * people) else ""


def _as_dates(values: Floats, measured: bool) -> Iterable[Mask]:
    """Yield which values are dates, for each way to write one as a number. A measurement may pass for some of them."""
    for clock in (1, 1e4, 1e6):  # 20200314, then with minutes, then with seconds
        day = values // clock
        yield (
            _between(day // 1e4, FIRST_YEAR, LAST_YEAR) & _between(day // 100 % 100, 1, 12) & _between(day % 100, 1, 31)
        )
    yield _between(values % 1e4, FIRST_YEAR, LAST_YEAR) & _between(values // 1e4, 101, 3112)  # 14032020, 3142020
    if not measured:
        yield _between(values, FIRST_YEAR, LAST_YEAR)
        yield _between(values, *SPREADSHEET_DAYS)
        yield from (_between(values / unit, *UNIX_SECONDS) for unit in (1, 1e3, 1e6, 1e9))


def _between(values: Floats, low: float, high: float) -> Mask:
    return (low <= values) & (values <= high)


def _most(holds: Mask) -> bool:
    return bool(holds.mean() >= MOST)
