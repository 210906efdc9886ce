"""Which names and which columns of numbers could point to a person."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort, Floats, Ints, Mask
from flare_core.tables.names import squash, words
from flare_core.tables.screening import RUNNING
from flare_core.tables.views import VIEWS, view_of

DATE, ID = "could be a date", "could be an id"
TELLING_NAME, ONE_PATIENT = "has a date, an id or a path in its name", "has a value for one patient only"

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
DATE_NAME = re.compile(r"(\b|study|scan|exam|birth)(date|dates|datum|fecha|dob|dod|born|timestamp)|\bbirth|日期")
ID_NAME = re.compile(r"\b(mrn|uid|accession|ssn|nhs|passport|zip|zipcode|postcode|postal|latitude|longitude)\b|phone")
WHOLE_DATE_NAME = re.compile(r"\b(year|month|week|day|time|dt|yob)$")
WHOLE_ID_NAME = re.compile(r"\b(id|identifier)\b|.\b(no|nr|num|number|record|bed|room)$|[号號]$")
AMOUNT_NAME = re.compile(r"\b(n|count|voxels|pixels|volume|area|energy|ml|mm[23])\b")

MOST = 0.8  # of a column's values: the rest may be codes for a missing one
SHORTEST_ID, LONG_NUMBER, MANY_PATIENTS, NEARLY_ALL = 4, 10_000, 20, 0.9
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


def withheld_columns(cohort: Cohort, identifiers: Identifiers) -> dict[str, str]:
    """Return the features that must not leave the hospital, each with the reason. Every site is judged by itself."""
    patients = pd.factorize(cohort.patients)[0]
    ids = [
        pd.to_numeric(pd.Series(each), errors="coerce").to_numpy(float) for each in (cohort.case_ids, cohort.patients)
    ]
    sites = list(pd.Series(cohort.sites).groupby(cohort.sites).indices.values())
    reasons = {}
    for name, values in zip(cohort.feature_names, cohort.features.T, strict=True):
        known = ~np.isnan(values)
        spaced = " ".join(words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))
        # The user may give any column a view, so only its name says that it is a measurement.
        measured = view_of(name) in set(VIEWS) - {"number"} or bool(AMOUNT_NAME.search(spaced))
        if identifiers.are_in(name):
            reasons[name] = TELLING_NAME
        elif len(set(patients[known][:MANY_PATIENTS])) == 1 and np.ptp(patients[known]) == 0 < patients.max():
            reasons[name] = ONE_PATIENT
        elif cohort.set_aside.get(name) == RUNNING or (not measured and any(_most(values == each) for each in ids)):
            reasons[name] = ID
        else:
            by_site = (rows[known[rows]] for rows in sites)
            found = (_reason(spaced, values[rows], patients[rows], measured) for rows in by_site if len(rows))
            reasons[name] = next(filter(None, found), "")
    return {name: reason for name, reason in reasons.items() if reason}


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
    people = len(np.unique(patients))
    is_long = np.median(values) >= LONG_NUMBER and not _most(values % 100 == 0)  # A count of cells is rounded.
    return ID if is_long or (people >= MANY_PATIENTS and len(np.unique(values)) >= NEARLY_ALL * people) else ""


def _as_dates(values: Floats, measured: bool) -> Iterable[Mask]:
    """Yield which values are dates, for each way of writing one as a number. Few of the ways fit no measurement."""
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
