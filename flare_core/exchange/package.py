"""From a hospital's own cases to the package that may leave it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from os import PathLike

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort, Ints
from flare_core.errors import InputError, listing
from flare_core.exchange.package_details import shareable_details
from flare_core.files import write_file
from flare_core.tables.files import PACKAGE_SUFFIX
from flare_core.tables.identifying import DATE, ID, Identifiers, dates_and_ids
from flare_core.tables.package import LONGEST_TEXT, MAX_SITES, Package, is_package
from flare_core.tables.package_joining import only_columns
from flare_core.tables.screening import CONSTANT, EMPTY, RUNNING, uninformative
from flare_core.tables.views import OTHER

UNNAMED = "(no name)"
TELLING_NAME, ONE_PATIENT = "has a date, an id or a path in its name", "has a value for one patient only"


@dataclass(frozen=True, eq=False)
class Packed:
    """A package that is ready to be saved.

    Attributes:
        package: What a partner will see. It is read back from `content`, so a preview cannot differ from the file.
        withheld: The features that stay behind, each with the reason.
    """

    content: bytes = field(repr=False)
    package: Package
    withheld: Mapping[str, str]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file."""
        if not is_package(path):
            raise InputError(f"The name of a site package ends in {PACKAGE_SUFFIX}, unlike {path}.")
        write_file(path, self.content)


def pack(cohort: Cohort, *, meanings: Mapping[str, str] | None = None) -> Packed:
    """Make a site package of all a cohort's cases. The same cases give the same bytes, whatever their order and ids.

    Args:
        meanings: By site, what its labels measure: "clinical status", "CT grade" or "other".
    """
    if not len(cohort):
        raise InputError("There are no cases to pack.")
    identifiers = Identifiers(cohort)
    if telling := [name for name in cohort.classes if identifiers.are_in(name)]:
        raise InputError(f"The class {listing(telling)} could point to a person. Check the column of labels.")
    empty = set(compress(cohort.feature_names, np.ravel(np.isnan(cohort.features).all(axis=0))))
    cases = only_columns(cohort, set(cohort.feature_names) - empty)
    withheld = _withheld(cases, identifiers)
    cases = only_columns(cases, set(cases.feature_names) - set(withheld))
    if not cases.feature_names:
        raise InputError("No feature is left to share: each is empty, or could be a date or an id.")
    flagged = {name: why for name, why in cases.set_aside.items() if why not in (EMPTY, CONSTANT)}
    cases = replace(
        cases,
        views=tuple(OTHER if identifiers.are_in(view) else view for view in cases.views),
        set_aside=flagged | uninformative(cases.features, cases.feature_names),
        details=shareable_details(cohort, identifiers),
        unnamed_sites=cases.unnamed_sites | set(filter(identifiers.are_in, cases.site_names)),
    )
    content = Package(cases.take(_order_by_content(cases)), meanings or {}).to_bytes()
    try:
        return Packed(content, Package.read((UNNAMED + PACKAGE_SUFFIX, content)), withheld)
    except InputError:
        raise InputError(
            f"These cases cannot be packed. A package takes up to {MAX_SITES:,} sites, distinct names of up to "
            f"{LONGEST_TEXT:,} characters, and the meanings 'clinical status', 'CT grade' and 'other'."
        ) from None


def _withheld(cases: Cohort, identifiers: Identifiers) -> dict[str, str]:
    """Return the features that stay behind, even if the user has chosen to learn from them. None may be empty."""
    patients = pd.factorize(cases.patients)[0]
    ids = [pd.to_numeric(pd.Series(each), errors="coerce").to_numpy(float) for each in (cases.case_ids, cases.patients)]
    reasons = {name: why for name, why in cases.set_aside.items() if why in (RUNNING, ID, DATE)} | dates_and_ids(cases)
    for name, values in zip(cases.feature_names, cases.features.T, strict=True):
        known = ~np.isnan(values)
        if identifiers.are_in(name):
            reasons[name] = TELLING_NAME
        elif np.ptp(patients[known]) == 0 < patients.max():  # such as a region that is called after its patient
            reasons[name] = ONE_PATIENT
        elif any((values == each)[known].all() for each in ids):
            reasons[name] = ID
    return reasons


def _order_by_content(cases: Cohort) -> Ints:
    """A table is often in order of name or of date. This order follows from what the package holds anyway."""
    patients = pd.factorize(cases.patients)[0]
    named = np.where(pd.Index(cases.sites).isin(cases.unnamed_sites), "", cases.sites)
    facts = pd.DataFrame({"site": named, "label": cases.labels, **cases.details})
    own = pd.util.hash_pandas_object(pd.concat([pd.DataFrame(cases.features), facts], axis=1), index=False).to_numpy()
    of_patient = np.zeros(len(cases), np.uint64)
    np.add.at(of_patient, patients, own)
    return np.lexsort((own, of_patient[patients]))
