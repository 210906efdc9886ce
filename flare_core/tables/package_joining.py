"""Site packages beside tables. A package leaves nothing to guess, so only some corrections apply to it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from flare_core.cohort import Cohort
from flare_core.tables.cases import column_of
from flare_core.tables.classes import clean_labels, find_classes, match_class
from flare_core.tables.layout import NO_COLUMN, Corrections
from flare_core.tables.merging import merge
from flare_core.tables.names import fold, tidy
from flare_core.tables.package import NOT_STATED, Package


def corrected(package: Package, corrections: Corrections) -> Cohort:
    """Return a package's cases with the user's groups, views, choice of columns and name for an unnamed site."""
    cases = package.cohort
    if corrections.get("label") == NO_COLUMN:
        cases = replace(cases.without_labels(cases.labelled), classes=(), positive=None)
    elif groups := corrections.get("groups"):
        names = clean_labels(np.array([*cases.classes, ""], dtype=object), groups)
        positive = names[cases.classes.index(cases.positive)] if cases.positive else ""
        classes = find_classes(names, match_class(filter(None, names), positive))
        labels = classes.encode(names)[cases.labels]
        cases = replace(cases, labels=labels, classes=classes.names, positive=classes.positive)
    if cases.unnamed_sites and len(cases.site_names) == 1 and (name := tidy(corrections.get("site_name") or "")):
        cases = renamed(cases, name)
    kept, left_out = (_called(cases, each or ()) for each in (corrections.get("keep"), corrections.get("leave_out")))
    views = dict(zip(cases.feature_names, cases.views, strict=True))
    for column, view in (corrections.get("views") or {}).items():
        views |= dict.fromkeys(_called(cases, [column]), view)
    stated = {site: meaning for site, meaning in package.meanings.items() if meaning != NOT_STATED}
    return replace(
        only_columns(replace(cases, views=tuple(views.values())), set(views) - left_out),
        set_aside={name: why for name, why in cases.set_aside.items() if name not in kept | left_out},
        notes=tuple(f"The labels of '{site}' mean: {meaning}." for site, meaning in stated.items()),
    )


def joined(parts: Sequence[Cohort], positive: str | None) -> Cohort:
    """Merge cohorts. A `positive` class overrules their own."""
    if positive is None:
        return merge(parts)
    whole = merge(replace(part, positive=None) for part in parts)
    classes = find_classes(whole.classes, str(positive))
    return replace(whole, labels=classes.encode(whole.label_names), classes=classes.names, positive=classes.positive)


def renamed(site: Cohort, name: str) -> Cohort:
    """Return one site's cases under a name of the user's."""
    return replace(site, sites=np.full(len(site), name, dtype=object), unnamed_sites=frozenset())


def only_columns(cases: Cohort, names: set[str]) -> Cohort:
    """Return the cases with some of their features."""
    columns = [column for column, name in enumerate(cases.feature_names) if name in names]
    return replace(
        cases,
        features=cases.features if len(columns) == len(cases.views) else cases.features[:, columns],
        feature_names=tuple(cases.feature_names[column] for column in columns),
        views=tuple(cases.views[column] for column in columns),
        set_aside={name: why for name, why in cases.set_aside.items() if name in names},
    )


def has_column(package: Package, column: str) -> bool:
    """Whether a package has a feature of this name, however it is spelled and whatever its region."""
    return bool(_called(package.cohort, [column]))


def _called(cases: Cohort, columns: Iterable[str]) -> set[str]:
    wanted = set(map(fold, columns))
    return {name for name in cases.feature_names if wanted & {fold(name), fold(column_of(name))}}
