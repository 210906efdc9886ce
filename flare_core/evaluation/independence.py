"""Which cases are not independent of each other: one patient's scans, and the same case at two sites."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from flare_core.cohort import UNLABELLED, Cohort, Ints
from flare_core.errors import listing
from flare_core.tables.provenance import measurement_warnings

SHARED_NUMBERING = 0.25
"""If this share of a site's ids recur elsewhere, the sites merely number their patients alike."""
CHANCE_TWINS = 0.01  # how many pairs of equal rows may be expected by chance, for equal rows to mean one case
SAMPLE_CASES, SAMPLE_FEATURES = 2_000, 100


def patient_groups(cohort: Cohort) -> Ints:
    """Return a number for each case, shared by those with the same patient or the very same features."""
    sites, patients = pd.factorize(cohort.sites)[0], pd.factorize(cohort.patients)[0]
    cases = np.arange(len(cohort))
    links = [
        _first_with(sites * len(cohort) + patients),
        _first_with(np.where(_ids_are_shared(sites, patients)[sites], patients, -1 - cases)),
        _twins(cohort),
    ]
    graph = coo_array((np.ones(3 * len(cases)), (np.tile(cases, 3), np.concatenate(links))), shape=(len(cases),) * 2)
    return connected_components(graph, directed=False)[1]


def site_warnings(cohort: Cohort) -> tuple[str, ...]:
    """Name the cases that are at two sites, the sites with one case or one class, and those measured unalike."""
    warnings = []
    repeated = pd.Series(cohort.sites).groupby(patient_groups(cohort)).transform("nunique").to_numpy() > 1
    if repeated.any():
        names = (
            f"{site}: {case}" for site, case in zip(cohort.sites[repeated], cohort.case_ids[repeated], strict=True)
        )
        warnings.append(
            f"These cases are at more than one site, by their id or their features, and are not scored: "
            f"{listing(names, most=10)}."
        )
    labels = {site: cohort.labels[cohort.at(site)] for site in cohort.site_names}
    if alone := [site for site in labels if len(labels[site]) == 1]:
        warnings.append(f"These sites have a single case: {listing(alone, most=10)}.")
    if pure := [site for site in labels if len(set(labels[site]) - {UNLABELLED}) == 1 and site not in alone]:
        warnings.append(f"These sites have labels of one class only, which teach nothing: {listing(pure, most=10)}.")
    return (*warnings, *measurement_warnings(cohort))


def _first_with(keys: Ints) -> Ints:
    """Return, for each case, the first that has the same key."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def _ids_are_shared(sites: Ints, patients: Ints) -> Ints:
    """Return whether, at each site, an id that recurs elsewhere is the exception, and so means the same patient."""
    pairs = pd.DataFrame({"site": sites, "patient": patients}).drop_duplicates()
    return (pairs.duplicated("patient", keep=False).groupby(pairs["site"]).mean() < SHARED_NUMBERING).to_numpy()


def _twins(cohort: Cohort) -> Ints:
    """Return each case's first copy. Among a few coarse features, equal rows are no sign of being the same case."""
    cases = np.arange(len(cohort))
    columns = np.flatnonzero(~pd.Index(cohort.feature_names).isin(cohort.set_aside))
    sample = cohort.features[:: 1 + len(cohort) // SAMPLE_CASES, columns[:SAMPLE_FEATURES]]
    chances = [np.square(np.unique(values, return_counts=True)[1] / len(values)).sum() for values in sample.T]
    if np.log(chances).sum() + np.log(len(cohort) ** 2 / 2) > np.log(CHANCE_TWINS):
        return cases
    features = pd.DataFrame(cohort.features.astype(np.float32)[:, columns], copy=False)
    first = _first_with(pd.util.hash_pandas_object(features, index=False).to_numpy())
    return np.where(features.notna().any(axis=1), first, cases)
