"""Several cohorts as one."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from flare_core.cohort import UNLABELLED, Cohort, Floats, Ints, Texts
from flare_core.errors import InputError, listing
from flare_core.tables.classes import Classes, check_compatible, class_key, find_classes
from flare_core.tables.names import fold
from flare_core.tables.screening import CONSTANT, EMPTY, uninformative


def merge(cohorts: Iterable[Cohort]) -> Cohort:
    """Return the cases of all cohorts, with features and classes matched by name, whatever their case and spacing.

    A feature that a cohort lacks is NaN there. A column that any cohort sets aside stays set aside, unless it was
    only empty or constant there and varies in the whole.
    """
    parts = list(cohorts)
    if not parts:
        raise InputError("There are no cases. Add a table first.")
    if len(parts) == 1:
        return parts[0]
    sites = np.concatenate([part.sites for part in parts])
    case_ids = np.concatenate([part.case_ids for part in parts])
    _check_distinct(sites, case_ids)
    classes = _classes(parts)

    spellings = _spellings([part.feature_names for part in parts])
    views: dict[str, str] = {}
    for part in parts:
        for name, view in zip(part.feature_names, part.views, strict=True):
            views.setdefault(spellings[name], view)
    column_of = {name: column for column, name in enumerate(views)}
    features = np.empty((len(sites), len(views)), order="F")
    notes = [note for part in parts for note in part.notes]
    start = 0
    for part in parts:
        own = [spellings[name] for name in part.feature_names]
        block = features[start : start + len(part)]
        if lacking := sorted(views.keys() - own, key=column_of.__getitem__):
            block[:] = np.nan
            notes.append(f"Features that {_owner(part)} lacks are missing there: {listing(lacking, most=10)}.")
        block[:, [column_of[name] for name in own]] = part.features
        start += len(part)

    flagged = [(spellings[name], why) for part in parts for name, why in part.set_aside.items()]
    doubtful = list(dict.fromkeys(name for name, why in flagged if why in (EMPTY, CONSTANT)))
    set_aside = uninformative(features[:, [column_of[name] for name in doubtful]], doubtful)
    return Cohort(
        case_ids=case_ids,
        sites=sites,
        patients=np.concatenate([part.patients for part in parts]),
        labels=np.concatenate([_relabelled(part, classes) for part in parts]),
        classes=classes.names,
        positive=classes.positive,
        features=features,
        feature_names=tuple(views),
        views=tuple(views.values()),
        set_aside=set_aside | {name: why for name, why in flagged if why not in (EMPTY, CONSTANT)},
        details={
            name: np.concatenate([part.detail(name) for part in parts])
            for name in dict.fromkeys(name for part in parts for name in part.details)
        },
        images=_images(parts),
        unnamed_sites=frozenset().union(*(part.unnamed_sites for part in parts)),
        notes=tuple(dict.fromkeys(notes)),
    )


def columns_by_name(cohort: Cohort, names: Sequence[str]) -> Floats:
    """Return the named features as (cases, len(names)), matched as `merge` matches them."""
    spellings = _spellings([names, cohort.feature_names])
    column_of = {spellings[name]: column for column, name in enumerate(cohort.feature_names)}
    if missing := [name for name in names if spellings[name] not in column_of]:
        raise InputError(f"The table lacks {len(missing):,} of the features that are needed: {listing(missing)}.")
    return cohort.features.T[[column_of[spellings[name]] for name in names]].T


def agreed_positive(positives: Iterable[str | None]) -> str | None:
    """Return the positive class of several tables, which must not name different ones."""
    named = {class_key(name): name for name in positives if name is not None}
    if len(named) > 1:
        raise InputError(
            f"The tables have different positive classes: {listing(named.values())}. "
            "Choose one for all (positive), or group those that mean the same (groups)."
        )
    return next(iter(named.values()), None)


def _images(parts: Sequence[Cohort]) -> Texts | None:
    if all(part.images is None for part in parts):
        return None
    return np.concatenate([np.full(len(part), None) if part.images is None else part.images for part in parts])


def _owner(part: Cohort) -> str:
    return f"site {listing(part.site_names)}"


def _check_distinct(sites: Texts, case_ids: Texts) -> None:
    repeated = pd.DataFrame({"site": sites, "id": case_ids}, dtype=object).duplicated().to_numpy()
    if repeated.any():
        site = sites[repeated][0]
        raise InputError(
            f"Site '{site}' has the same case in two tables: {listing(case_ids[repeated & (sites == site)])}. "
            "Remove the repeats or, if these are different sites, give each its own name."
        )


def _classes(parts: Sequence[Cohort]) -> Classes:
    check_compatible((_owner(part), part.classes) for part in parts)
    names = [name for part in parts for name in part.classes]
    return find_classes(names, agreed_positive(part.positive for part in parts))


def _relabelled(part: Cohort, classes: Classes) -> Ints:
    return np.append(classes.encode(np.array(part.classes, dtype=object)), UNLABELLED)[part.labels]


def _spellings(parts: Sequence[Sequence[str]]) -> dict[str, str]:
    """Map each feature name to its first spelling. Names that one cohort tells apart, as `ID` and `Id`, stay apart."""
    keys = {name: fold(name) for name in dict.fromkeys(name for part in parts for name in part)}
    counts = (Counter(keys[name] for name in part) for part in parts)
    clashes = {key for count in counts for key in count if count[key] > 1}
    first: dict[str, str] = {}
    return {name: name if key in clashes else first.setdefault(key, name) for name, key in keys.items()}
