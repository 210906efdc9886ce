"""Whether sites were measured alike."""

from collections.abc import Iterable

from flare_core.cohort import Cohort
from flare_core.errors import InputError, listing
from flare_core.slices.weights import encoder_of
from flare_core.tables.details import Detail


def stated(cohort: Cohort, detail: str) -> dict[str, list[str]]:
    """Return each value that a detail takes, with the sites where it does."""
    found: dict[str, list[str]] = {}
    for value, site in sorted(set(zip(cohort.detail(detail), cohort.sites, strict=True))):
        if value:
            found.setdefault(value, []).append(site)
    return found


def feature_set(cohort: Cohort) -> str:
    """Return the one version of FLARE's features that the cases were measured with; "" if they come from elsewhere."""
    versions = stated(cohort, Detail.FEATURE_SET)
    if len(versions) > 1:
        raise InputError(f"The features are of different versions: {_where(versions.items())}. Measure them alike.")
    return next(iter(versions), "")


def of_slices(cohort: Cohort) -> bool:
    """Return whether the features are an encoder's, of slice images."""
    return any(map(encoder_of, set(cohort.details.get(Detail.FEATURE_SET, ()))))


def measurement_warnings(cohort: Cohort) -> list[str]:
    """Name the differences in how the sites were measured."""
    warnings = []
    for detail, what in ((Detail.FEATURE_SET, "version of the features"), (Detail.MASK_ORIGIN, "origin of the masks")):
        if len(values := stated(cohort, detail)) > 1:
            warnings.append(f"The {what} differs between cases, which shifts the measures: {_where(values.items())}.")
    return warnings


def _where(values: Iterable[tuple[str, list[str]]]) -> str:
    return "; ".join(f"{value} (at {listing(sites)})" for value, sites in values)
