"""A cohort as every method meets it: my site and the usable sources, in usable features, scaled by site."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
import pandas as pd

from flare_core.cohort import UNLABELLED, Cohort, Floats, Ints, Mask, Texts
from flare_core.errors import InputError, listing
from flare_core.methods.scaling import ENOUGH_VALUES, MOST_REFERENCE_CASES, Joint, Scale, Scaling, site_scale
from flare_core.tables.details import wrongly_segmented
from flare_core.tables.radiomics import radiomics_columns, unlike_sites

TARGET, NO_DOMAIN = 0, -1
LONG_ROW = 10
FEWEST_FEATURES_SHARE = 0.25
"""A case with fewer values than this share of a usual case's at its site was not really measured."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """What a method learns from. Rows are those of the cohort.

    Attributes:
        features: (cases, features) scaled by site, all finite.
        labels: (cases,) `UNLABELLED` wherever a label is not to be learnt from.
        domains: (cases,) `TARGET`, a source's number from 1, or `NO_DOMAIN` for a case that plays no part.
        patients: (cases,) a number for each patient of a site.
        sources: The name of each source, by its number.
        images: The cohort's, if it has any.
        scale: My site's.
        fewest_features: How many values a case at my site needs in order to be predicted.
        notes: What was left out, in sentences for the user.
        synthetic: How many rows a resampler has added at the end. They are there to be drawn as labelled cases only.
    """

    features: Floats
    labels: Ints
    domains: Ints
    patients: Ints
    classes: int
    target: str
    sources: tuple[str, ...]
    feature_names: tuple[str, ...]
    views: tuple[str, ...]
    scale: Scale
    fewest_features: int
    notes: tuple[str, ...]
    images: Texts | None = None
    synthetic: int = 0

    @property
    def mine(self) -> Mask:
        """Which cases are at my site, measured and real."""
        return (self.domains == TARGET) & self.real

    @property
    def real(self) -> Mask:
        """Which rows are not synthetic. Only their labels say how much is known, and where a threshold belongs."""
        return np.arange(len(self.domains)) < len(self.domains) - self.synthetic

    def labels_without(self, cases: Mask) -> Ints:
        """Return the labels less those of some cases, and less all of my site's if only one class would remain."""
        return _teachable(np.where(cases, UNLABELLED, self.labels), self.mine)

    def without_sources(self) -> Self:
        """Return the problem of learning from my site's labels alone."""
        domains = np.where(self.mine, TARGET, NO_DOMAIN)
        return replace(self, labels=self.labels_without(~self.mine), domains=domains, sources=())


def count_values(features: Floats) -> Ints:
    """Return how many values each case has. A long row of one number, such as 0 or -999, is a failed measurement."""
    values = (~np.isnan(features)).sum(axis=1)
    is_filler = (values >= LONG_ROW) & (np.fmin.reduce(features, axis=1) == np.fmax.reduce(features, axis=1))
    return np.where(is_filler, 0, values)


def pose(cohort: Cohort, target: str, scaling: Scaling) -> Problem:
    """Prepare to adapt to `target` from every other site, unless there is nothing to learn from."""
    problem = arrange(cohort, target, scaling)
    if (problem.labels == UNLABELLED).all():
        advice = f"Label at least one case of two classes at '{target}', or add a labelled partner site."
        raise InputError(" ".join(["There is nothing to learn from.", *problem.notes, advice]))
    return problem


def arrange(cohort: Cohort, target: str, scaling: Scaling) -> Problem:
    """Scale the sites and give each case its part, even before any label. One that is wrongly segmented has none."""
    sound = ~wrongly_segmented(cohort)
    columns, notes = _usable_columns(cohort, target, sound)
    if not sound.all():
        notes.append(f"These cases are left out, as their segmentation is wrong: {listing(cohort.case_ids[~sound])}.")
    scaled = np.empty((len(cohort), len(columns)), dtype=np.float32)
    domains = np.full(len(cohort), NO_DOMAIN)
    sources: list[str] = []
    unlike = unlike_sites(cohort, target)

    @cache
    def reference() -> Scale:
        return scaling(cohort.features[np.flatnonzero(sound)[:: 1 + sound.sum() // MOST_REFERENCE_CASES]][:, columns])

    def features_at(site: str, among: Mask | bool = True) -> Floats:
        features = cohort.features.T[np.ix_(columns, np.flatnonzero(cohort.at(site) & among))].T
        if site in unlike:
            features[:, radiomics_columns(cohort.feature_names)[columns]] = np.nan
        return features

    joint = scaling.together(features_at(s, sound) for s in cohort.site_names) if isinstance(scaling, Joint) else []
    for number, site in enumerate(cohort.site_names):
        rows, features = np.flatnonzero(cohort.at(site)), features_at(site)
        if site in unlike:
            notes.append(f"The PyRadiomics columns of '{site}' are left out. {unlike[site]}")
        kept = sound[rows]
        scale = joint[number] if joint else site_scale(scaling, features if kept.all() else features[kept], reference)
        scaled[rows] = scale(features)
        rows, values = rows[kept], count_values(features)[kept]
        fewest = max(int(FEWEST_FEATURES_SHARE * np.median(values[values > 0])), 1) if values.any() else 1
        if values.any() and len(empty := rows[values < fewest]):
            notes.append(f"These cases at '{site}' have too few values to use: {listing(cohort.case_ids[empty])}.")
        rows = rows[values >= fewest]
        classes = set(cohort.labels[rows]) - {UNLABELLED}
        if site == target:
            domains[rows], target_scale, fewest_features = TARGET, scale, fewest
        elif len(classes) > 1:
            sources.append(site)
            domains[rows] = len(sources)
        else:
            why = "has labels of one class only" if classes else "has no labels"
            notes.append(f"The site '{site}' is not used: it {why if len(rows) else 'shares no feature with mine'}.")

    return Problem(
        features=scaled,
        labels=_teachable(np.where(domains == NO_DOMAIN, UNLABELLED, cohort.labels), domains == TARGET),
        domains=domains,
        patients=pd.factorize(cohort.patients)[0] * (len(sources) + 2) + domains + 1,
        classes=len(cohort.classes),
        target=target,
        sources=tuple(sources),
        feature_names=tuple(cohort.feature_names[column] for column in columns),
        views=tuple(cohort.views[column] for column in columns),
        scale=target_scale,
        fewest_features=fewest_features,
        notes=tuple(notes),
        images=cohort.images,
    )


def _usable_columns(cohort: Cohort, target: str, sound: Mask) -> tuple[Ints, list[str]]:
    """A feature that my site lacks would let the model lean on something that it will never be given."""
    mine = cohort.features[cohort.at(target) & sound]
    if not len(mine):
        raise InputError(f"Every case at '{target}' is marked as wrongly segmented. Correct a mask, or add scans.")
    values = (~np.isnan(mine)).sum(axis=0)
    constant = (np.fmax.reduce(mine) == np.fmin.reduce(mine)) & (values >= ENOUGH_VALUES)
    offered = np.array([name not in cohort.set_aside for name in cohort.feature_names], dtype=bool)
    useless = offered & ((values == 0) | constant)
    if not (offered & ~useless).any():
        raise InputError(f"The site '{target}' has no usable feature: each is empty, constant or set aside.")
    names = listing(np.array(cohort.feature_names)[useless])
    notes = [f"Features that are empty or constant at '{target}' are not used: {names}."] if names else []
    return np.flatnonzero(offered & ~useless), notes


def _teachable(labels: Ints, mine: Mask) -> Ints:
    """Labels of a single class show nothing of what sets it apart."""
    return labels if len(set(labels[mine]) - {UNLABELLED}) > 1 else np.where(mine, UNLABELLED, labels)
