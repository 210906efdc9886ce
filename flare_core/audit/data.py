"""What every audit looks at: the cases, and their features at three stages."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort, Floats, Ints, Mask

Stage = Literal["raw", "scaled", "adapted"]
STAGES: tuple[Stage, ...] = get_args(Stage)

FEWEST_PATIENTS = 5  # in each group that an audit compares
NORMAL_IQR = 1.349  # the interquartile range of a standard normal distribution
MOST_DEVIATIONS = 5.0  # so that one wild value cannot decide a case's every distance


@dataclass(frozen=True, eq=False, kw_only=True)
class AuditCases:
    """The cases of one training.

    Attributes:
        cohort: The cases in raw units, with every true label that is known, hidden ones too.
        target: The name of my site.
        learnt: (cases,) the cases whose labels the model learnt from.
    """

    cohort: Cohort
    target: str
    learnt: Mask

    @cached_property
    def mine(self) -> Mask:
        """Which cases are at my site."""
        return self.cohort.at(self.target)

    @cached_property
    def patients(self) -> Ints:
        """A number for each patient. The same id at two sites is two patients."""
        sites, ids = pd.factorize(self.cohort.sites)[0], pd.factorize(self.cohort.patients)[0]
        return sites * len(ids) + ids

    @cached_property
    def held_out(self) -> Mask:
        """My site's cases with a true label, of patients that the model did not learn from."""
        return self.mine & self.cohort.labelled & ~np.isin(self.patients, self.patients[self.learnt])

    @cached_property
    def columns(self) -> Ints:
        """The cohort's columns that are not set aside."""
        return np.flatnonzero([name not in self.cohort.set_aside for name in self.cohort.feature_names])

    def enough(self, cases: Mask) -> bool:
        """Return whether these cases come from enough patients to be compared with others."""
        return len(np.unique(self.patients[cases])) >= FEWEST_PATIENTS


@dataclass(frozen=True, eq=False, kw_only=True)
class AuditData(AuditCases):
    """The cases as the model saw them.

    Attributes:
        scaled: (cases, any) the features after scaling by site, all finite.
        adapted: (cases, any) the model's latent features, all finite.
    """

    scaled: Floats
    adapted: Floats

    def __post_init__(self) -> None:
        if {len(self.learnt), len(self.scaled), len(self.adapted)} != {len(self.mine)}:
            raise ValueError(f"Learnt, scaled and adapted must each have {len(self.cohort)} rows, one a case.")

    def features(self, stage: Stage, rows: Ints) -> Floats:
        """Return some cases' features, ready for distances. Raw ones are standardised over these same cases."""
        if stage == "raw":
            return standardise(self.cohort.features[np.ix_(rows, self.columns)])
        return {"scaled": self.scaled, "adapted": self.adapted}[stage][rows].astype(np.float32)


def quartiles(features: Floats) -> Floats:
    """Return each column's lower quartile, median and upper quartile as (3, features), ignoring missing values."""
    columns = np.array(features.T, order="C")
    columns.sort()  # Missing values go last. This is several times quicker than pandas' or numpy's own quantiles.
    places = np.outer((~np.isnan(columns)).sum(axis=1) - 1, [0.25, 0.5, 0.75])
    below, above = (np.take_along_axis(columns, end(places).astype(int), axis=1) for end in (np.floor, np.ceil))
    return (below + places % 1 * (above - below)).T


def standardise(features: Floats) -> Floats:
    """Centre each column on its median and divide by its robust spread. A missing value becomes the median."""
    lower, median, upper = quartiles(features)
    deviations = np.nan_to_num(features - median)
    spread = np.where(upper > lower, (upper - lower) / NORMAL_IQR, deviations.std(axis=0))
    return (deviations / np.where(spread > 0, spread, 1)).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS).astype(np.float32)
