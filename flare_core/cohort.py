"""Cases by features: what every reader returns and every method learns from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from flare_core.errors import InputError, listing

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]

UNLABELLED = -1


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Cohort:
    """The cases of one or more sites. A case is known by its site and its id together.

    Attributes:
        case_ids: (cases,) text, unique within a site.
        sites: (cases,) the name of each case's site.
        patients: (cases,) the patient's id; the case's own id where none was given.
        labels: (cases,) an index into `classes`, or `UNLABELLED`.
        classes: The class names. Empty when no case has a label.
        positive: The class that sensitivity counts, such as "severe". None while it is not known.
        features: (cases, features) in the user's own units. NaN is a missing value; nothing is infinite.
        feature_names: One name a column of `features`.
        views: The view of each column, such as "texture".
        set_aside: Columns that no model learns from, each with the reason. They stay in `features`, so that
            a model that was trained on another table still finds every column it needs.
        details: Text about each case that is no feature, such as its scanner: (cases,) under each name.
        images: (cases,) a `slices.pictures.Slice` for each case that has one, and None for others; or None for all.
        unnamed_sites: Sites that are called after their file, because the table did not name them.
        notes: What the reader changed, left out or found suspicious, in sentences for the user.
    """

    case_ids: Texts
    sites: Texts
    patients: Texts
    labels: Ints
    classes: tuple[str, ...]
    positive: str | None
    features: Floats
    feature_names: tuple[str, ...]
    views: tuple[str, ...]
    set_aside: Mapping[str, str] = field(default_factory=dict)
    details: Mapping[str, Texts] = field(default_factory=dict)
    images: NDArray[np.object_] | None = None
    unnamed_sites: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        cases, columns = self.features.shape
        if {len(self.case_ids), len(self.sites), len(self.patients), len(self.labels)} != {cases}:
            raise ValueError(f"Ids, sites, patients and labels must each have {cases} entries, one a case.")
        if {len(self.feature_names), len(self.views)} != {columns}:
            raise ValueError(f"Feature names and views must each have {columns} entries, one a column.")
        if cases and not UNLABELLED <= self.labels.min() <= self.labels.max() < len(self.classes):
            raise ValueError(f"Labels must index the {len(self.classes)} classes.")
        if self.positive is not None and self.positive not in self.classes:
            raise InputError(f"The positive class '{self.positive}' is not one of {listing(self.classes)}.")

    def __len__(self) -> int:
        return len(self.case_ids)

    def __repr__(self) -> str:
        return (
            f"Cohort({len(self):,} cases, {self.labelled.sum():,} labelled, {len(self.feature_names):,} features, "
            f"sites {listing(self.site_names)})"
        )

    @cached_property
    def site_names(self) -> tuple[str, ...]:
        """The sites, in alphabetical order."""
        return tuple(sorted(set(self.sites)))

    @property
    def labelled(self) -> Mask:
        """Which cases have a label."""
        return self.labels != UNLABELLED

    @property
    def label_names(self) -> Texts:
        """Each case's class by name, or None."""
        return np.array([*self.classes, None], dtype=object)[self.labels]

    def detail(self, name: str) -> Texts:
        """Return one detail of each case; "" where it is not known."""
        return self.details[name] if name in self.details else np.full(len(self), "", dtype=object)

    def at(self, site: str) -> Mask:
        """Return which cases belong to a site."""
        if site not in self.site_names:
            raise InputError(f"There is no site '{site}'. The sites are {listing(self.site_names, most=20)}.")
        return self.sites == site

    def take(self, rows: Mask | Ints) -> Self:
        """Return a cohort of some of the cases."""
        return replace(
            self,
            case_ids=self.case_ids[rows],
            sites=self.sites[rows],
            patients=self.patients[rows],
            labels=self.labels[rows],
            features=self.features[rows],
            details={name: texts[rows] for name, texts in self.details.items()},
            images=None if self.images is None else self.images[rows],
        )

    def without_labels(self, rows: Mask | Ints) -> Self:
        """Return the same cases, with the labels of some removed."""
        labels = self.labels.copy()
        labels[rows] = UNLABELLED
        return replace(self, labels=labels)
