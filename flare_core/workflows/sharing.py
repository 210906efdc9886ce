"""A project's site as a package, and a partner's package as sites of the project."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from flare_core.cohort import UNLABELLED
from flare_core.errors import InputError, listing
from flare_core.exchange.package import Packed, pack
from flare_core.tables.names import fold, tidy
from flare_core.tables.package import Package
from flare_core.tables.package_joining import corrected, renamed
from flare_core.workspace import Meaning, Project


def pack_site(project: Project, site: str, *, name: str | None = None) -> Packed:
    """Pack a site with all its labels, hidden or of the spot check too. `name` replaces its own; "" is none."""
    snapshot = project.snapshot()
    labels = np.where(snapshot.labels == UNLABELLED, snapshot.hidden_labels, snapshot.labels)
    cases = replace(snapshot.cohort, labels=labels).take(snapshot.cohort.at(site))
    (meaning,) = (each.meaning for each in project.sites() if each.name == site)
    if name is not None:
        cases = renamed(cases, tidy(name)) if tidy(name) else replace(cases, unnamed_sites=frozenset([site]))
    return pack(cases, meanings={cases.sites[0]: meaning})


def add_package(
    project: Project,
    package: Package,
    *,
    origin: str,
    name: str = "",
    groups: Mapping[str, str] | None = None,
    who: str | None = None,
) -> None:
    """Add a package's sites.

    Args:
        origin: The file's name.
        name: Replaces the name of a package's only site.
        groups: The project's class for each of the package's that is called otherwise.
    """
    cases, meanings = replace(corrected(package, {"groups": groups}), notes=()), package.meanings
    if tidy(name) and len(meanings) == 1:
        cases, meanings = renamed(cases, tidy(name)), {tidy(name): meanings[cases.sites[0]]}
    if taken := [site.name for site in project.sites() if fold(site.name) in map(fold, meanings)]:
        raise InputError(f"The project already has the site {listing(taken)}. Rename the new one, or remove the old.")
    project.add_sites(cases, origin=origin, meanings={site: Meaning(each) for site, each in meanings.items()}, who=who)
