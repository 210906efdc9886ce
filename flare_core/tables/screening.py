"""Find the numeric columns that no model should learn from."""

import re
from collections.abc import Iterable
from math import lgamma, log

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort, Floats, Ints
from flare_core.tables.identifying import dates_and_ids
from flare_core.tables.names import COVARIATE_NAMES, ID_NAMES, squash
from flare_core.tables.sheet import SAMPLE_ROWS
from flare_core.tables.views import OTHER

EMPTY = "is empty"
CONSTANT = "is the same for every case"
RUNNING = "is a running number or an id"
LEAK = "gives the label away"
OTHER_LABEL = "could be another label"

INDEX_NAME = re.compile(r"(unnamed\d+|index|idx|row|rownumber|no|nr|number|serial|)")
SHORTEST_RUN = 10  # fewer consecutive numbers count only in order, from 0 or 1

FALSE_ALARM = 0.001  # the chance that a table of unrelated columns has one called a leak
FEWEST_CASES = 5  # of a class, for it to count in the leak test
MOST_CODES = 6  # a column with more values is a measurement
CODE_AGREEMENT = 0.98  # balanced accuracy: a copy of the label may have a few slips
FEWEST_FOR_THRESHOLD = 40  # cases on each side; on fewer, a merely strong feature often separates the classes


def screen(cohort: Cohort) -> dict[str, str]:
    """Return the columns to set aside, each with its reason."""
    names = cohort.feature_names
    # A model's file keeps quantiles of its features, and a report their medians: of dates or ids, those would leak.
    reasons = {name: why for name, why in dates_and_ids(cohort).items() if squash(name) not in COVARIATE_NAMES}
    reasons |= {names[column]: LEAK for column in _leaks(cohort)}
    reasons |= {names[column]: RUNNING for column in _running_numbers(cohort)}
    return reasons | uninformative(cohort.features, names)


def uninformative(features: Floats, names: Iterable[str]) -> dict[str, str]:
    """Return the columns that are empty or constant. In a table of one case, none is called constant."""
    lows, highs = _ranges(features)
    return {
        name: EMPTY if np.isnan(low) else CONSTANT
        for name, low, high in zip(names, lows, highs, strict=True)
        if np.isnan(low) or (low == high and len(features) > 1)
    }


def _ranges(features: Floats) -> tuple[Floats, Floats]:
    return np.fmin.reduce(features, initial=np.nan), np.fmax.reduce(features, initial=np.nan)


def _whole_columns(features: Floats) -> Ints:
    """Return the columns whose first rows hold no fraction."""
    return np.flatnonzero(~(features[:SAMPLE_ROWS] % 1 > 0).any(axis=0))


def _running_numbers(cohort: Cohort) -> Iterable[int]:
    sites = list(pd.Series(cohort.sites).groupby(cohort.sites).indices.values())
    for column in _whole_columns(cohort.features):
        name, values = squash(cohort.feature_names[column]), cohort.features[:, column]
        if INDEX_NAME.fullmatch(name) or name in ID_NAMES:
            yield column
        elif cohort.views[column] == OTHER and name not in COVARIATE_NAMES:
            by_site = (_is_run(values[rows]) for rows in sites if not np.isnan(values[rows]).all())
            if _is_run(values) or all(by_site):
                yield column


def _is_run(values: Floats) -> bool:
    values = values[~np.isnan(values)]
    if len(values) < SHORTEST_RUN:
        return bool(len(values) > 3 and values[0] in (0, 1) and (np.diff(values) == 1).all())
    return bool(np.ptp(values) == len(values) - 1 and len(np.unique(values)) == len(values))


def _leaks(cohort: Cohort) -> set[int]:
    sizes = np.bincount(cohort.labels[cohort.labelled], minlength=len(cohort.classes))
    classes = np.flatnonzero(sizes >= FEWEST_CASES)
    if len(classes) < 2:
        return set()
    rows = np.isin(cohort.labels, classes)
    whole = _whole_columns(cohort.features)
    coded = {c for c in whole if _is_code(cohort.features[rows, c], cohort.labels[rows], tries=len(whole))}
    return coded | set(_separating(cohort, classes))


def _is_code(values: Floats, labels: Ints, *, tries: int) -> bool:
    """Whether a column has a few values, each of which stands for one class."""
    known = ~np.isnan(values)
    codes, distinct = pd.factorize(values[known])
    indices, classes = pd.factorize(labels[known])
    if len(classes) < 2 or len(distinct) > max(MOST_CODES, len(classes)):
        return False
    counts = np.bincount(codes * len(classes) + indices, minlength=len(distinct) * len(classes))
    counts = counts.reshape(len(distinct), len(classes))
    sizes = counts.sum(axis=0)
    agreement = (counts / sizes).max(axis=1).sum() / len(classes)
    return agreement >= CODE_AGREEMENT and _beyond_chance(sizes, ways=tries * len(classes) ** len(distinct))


def _separating(cohort: Cohort, classes: Ints) -> Iterable[int]:
    """Yield the columns in which no two classes overlap: on many cases, or by more than any class is wide."""
    lows, highs, sizes = [], [], []
    for label in classes:
        part = cohort.features[cohort.labels == label]
        low, high = _ranges(part)
        lows.append(low)
        highs.append(high)
        sizes.append((~np.isnan(part)).sum(axis=0))
    starts, ends, counts = np.sort(lows, axis=0), np.sort(highs, axis=0), np.array(sizes)
    gap = (starts[1:] - ends[:-1]).min(axis=0)
    is_clear = (gap > (ends - starts).max(axis=0)) | (counts.min(axis=0) >= FEWEST_FOR_THRESHOLD)
    ways = len(gap) * len(classes) ** len(classes)
    return (
        int(column) for column in np.flatnonzero((gap > 0) & is_clear) if _beyond_chance(counts[:, column], ways=ways)
    )


def _beyond_chance(sizes: Ints, *, ways: int) -> bool:
    """Whether shuffled labels would seldom fall into any of `ways` given patterns (a Bonferroni bound)."""
    log_arrangements = lgamma(sizes.sum() + 1) - sum(lgamma(size + 1) for size in sizes)
    return log(ways) - log_arrangements < log(FALSE_ALARM)
