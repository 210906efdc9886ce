"""Which of my site's cases to label next. docs/suggestions.md gives the reasons and the learning curves."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from threadpoolctl import ThreadpoolController

from flare_core.cohort import UNLABELLED, Cohort, Floats, Ints, Mask
from flare_core.errors import InputError
from flare_core.evaluation.gains import coverage_gains, herding_gains, search_gains
from flare_core.evaluation.hunch import class_chances, partner_opinion
from flare_core.methods.problem import arrange, count_values
from flare_core.methods.scaling import by_rank
from flare_core.tables.details import wrongly_segmented

AXES, SPARE_AXES, ITERATIONS = 24, 10, 5
MOST_LANDMARKS = 400
SHORTLIST_SHARE = 0.3
"""The part of the cases, those that best cover the site, among which the partners' opinion may choose."""
SEARCH_AFTER, SEARCH_WITH_PARTNER_AFTER = 3, 4
"""After how many cases a class that has not turned up is searched for."""
SEARCHES_AHEAD = 2  # without a partner, before their labels are known
SEARCH_WEIGHT = 10.0
OUTLIERS_AFTER = 10
"""After so many labels of one class, any case may be chosen. Sooner, an outlier would too often set the threshold."""
WHIM_SD = 0.5
"""Each turn favours a class at random, or the cases would come as severe, mild, severe, and prompt the reader."""
MOST_PLANNED = 100
"""Further ahead than this, nothing useful can be foreseen: the rest of a longer list is in random order."""

_one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")
"""Small products on several threads take ten times as long while another process trains."""


@dataclass(frozen=True, eq=False)
class Suggester:
    """What is known of my site's cases before any is labelled.

    Attributes:
        rows: (cases,) the cohort's rows that can be learnt from, in an order that the seed shuffles.
        patients: For every row of the cohort, a number for its patient; 0 at other sites.
        places: (cases, axes) the principal components of the ranked features, with a total variance of 1.
        distances: (cases, landmarks) to a random sample of the cases.
        opinion: (cases, classes) the partner sites' log-odds; zeros without a useful partner.
    """

    rows: Ints
    patients: Ints
    places: Floats
    distances: Floats
    opinion: Floats
    seed: int

    @classmethod
    def prepare(cls, cohort: Cohort, target: str, *, seed: int = 0) -> Self:
        """Do the work that does not depend on my site's labels."""
        if seed < 0:
            raise InputError(f"The seed cannot be negative, as {seed} is.")
        mine = cohort.at(target)
        patients = np.where(mine, pd.factorize(cohort.patients)[0] + 1, 0)
        values = count_values(cohort.features) * (mine & ~wrongly_segmented(cohort))
        if not values.any():
            nothing = np.empty((0, 0))
            return cls(np.flatnonzero(values), patients, nothing, nothing, nothing, seed)
        problem = replace(arrange(cohort, target, by_rank), classes=max(len(cohort.classes), 2))
        order = np.random.default_rng(seed).permutation(problem.mine.sum())
        rows = np.flatnonzero(problem.mine)[order]
        features = problem.features[rows] - problem.features[rows].mean(axis=0)
        with _one_thread():
            places = _standardised(principal_components(features, AXES))
            opinion = partner_opinion(problem)[order]
        distances = cdist(places, places[:MOST_LANDMARKS]).astype(np.float32)
        return cls(rows, patients, places, distances, opinion, seed)

    def next(self, labels: Ints, *, count: int, closed: Mask, pending: Mask) -> Ints:
        """Return up to `count` rows of the cohort, best first. Each argument but `count` has an entry a row.

        Args:
            labels: Those that may be learnt from.
            closed: Cases that may not be offered.
            pending: Cases that are being read, whose labels are still to come.
        """
        if count < 0:
            raise InputError(f"The count cannot be negative, as {count} is.")
        seen = (labels != UNLABELLED) | closed | pending
        free, known = ~seen[self.rows], labels[self.rows]
        if not free.any():
            return self.rows[:0]
        scans = np.bincount(self.patients, seen)[self.patients[self.rows]]
        taken = (known != UNLABELLED) | pending[self.rows]
        chosen = []
        with _one_thread():
            chances = class_chances(self.opinion, self.places, known)
            for _ in range(min(count, free.sum(), MOST_PLANNED)):
                offered = np.flatnonzero(free & (scans == scans[free].min()))
                case = self._best(offered, known, taken, chances)
                chosen.append(case)
                free[case], taken[case] = False, True
                scans += self.patients[self.rows] == self.patients[self.rows[case]]
        rest = pd.Series(self.patients[self.rows[free]])
        visits = scans[free] + rest.groupby(rest).cumcount().to_numpy()
        return np.append(self.rows[chosen], self.rows[free][visits.argsort(kind="stable")])[:count]

    def _best(self, offered: Ints, known: Ints, taken: Mask, chances: Floats) -> int:
        """Choose one of the `offered` cases. `taken` are labelled, being read, or earlier in this list."""
        labelled, turn = known != UNLABELLED, int(taken.sum())
        is_one_sided = len(set(known[labelled])) < 2
        coverage = coverage_gains(self.distances, self.distances[taken].min(axis=0, initial=self.distances.max()))
        if not self.opinion.any():  # Only the two ends of the main axis say where another class may be.
            is_due = SEARCH_AFTER <= turn < max(labelled.sum(), SEARCH_AFTER) + SEARCHES_AHEAD
            gains = self.places[:, 0] * (-1) ** turn if is_due and is_one_sided else coverage
            return offered[gains[offered].argmax()]

        shortlist = offered[np.argsort(-coverage[offered], kind="stable")[: 1 + int(SHORTLIST_SHARE * len(offered))]]
        if labelled.sum() >= OUTLIERS_AFTER and is_one_sided:
            shortlist = offered
        members = np.where(labelled[:, None], np.eye(chances.shape[1])[known], chances * taken[:, None])
        logs = np.log(chances.clip(min=1e-12))
        places = np.hstack([_standardised(logs - logs.mean(axis=1, keepdims=True)), self.places])
        by_class = herding_gains(places, chances, members)
        if turn >= SEARCH_WITH_PARTNER_AFTER:
            by_class += SEARCH_WEIGHT * search_gains(chances, known, taken)
        whim = np.random.default_rng([self.seed, turn]).lognormal(0, WHIM_SD, chances.shape[1:])
        return shortlist[(by_class[shortlist] @ whim).argmax()]


def suggest(cohort: Cohort, *, target: str, count: int = 5, seed: int = 0) -> list[str]:
    """Return the ids of the unlabelled cases at `target` to label next, best first; fewer if fewer are left."""
    nothing = np.zeros(len(cohort), dtype=bool)
    suggester = Suggester.prepare(cohort, target, seed=seed)
    return cohort.case_ids[suggester.next(cohort.labels, count=count, closed=nothing, pending=nothing)].tolist()


def principal_components(centred: Floats, count: int) -> Floats:
    """Return (cases, count) scores by subspace iteration (Halko et al. 2011), each axis with its far end positive.

    Importing scikit-learn's would take longer than all the rest of preparing.
    """
    basis = np.random.default_rng(0).standard_normal((centred.shape[1], count + SPARE_AXES), np.float32)
    for _ in range(ITERATIONS):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    scores = (centred @ basis).astype(float)
    scores = scores @ np.linalg.eigh(scores.T @ scores).eigenvectors[:, : -count - 1 : -1]
    return scores * np.copysign(1, scores.max(axis=0) + scores.min(axis=0))


def _standardised(places: Floats) -> Floats:
    return (places - places.mean(axis=0)) / (places.var(axis=0).sum() ** 0.5 or 1)
