"""Folders or ZIPs of slice images to a Cohort."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort
from flare_core.ct.inventory import FileRef
from flare_core.errors import InputError, listing
from flare_core.progress import Progress, silent, stage
from flare_core.slices.features import encode_files
from flare_core.slices.finding import Found, find_slices
from flare_core.slices.pictures import Picture, Slice
from flare_core.slices.weights import DEFAULT_ENCODER, Weights
from flare_core.tables import merge
from flare_core.tables.classes import check_compatible, find_classes
from flare_core.tables.details import UNREADABLE, Detail
from flare_core.tables.names import tidy
from flare_core.workflows.images.naming import describe
from flare_core.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Listing:
    """A site's slices with their labels and patients, before any is opened."""

    site: str
    found: Found
    described: pd.DataFrame
    notes: tuple[str, ...]

    @classmethod
    def of(cls, site: str, place: Path, groups: Mapping[str, str]) -> Self:
        """List a folder or ZIP."""
        if not tidy(site):
            raise InputError("Give the site a name.")
        found = find_slices(place)
        described, notes = describe(found, groups)
        return cls(tidy(site), found, described, (*found.notes, *notes))

    def encode(
        self,
        encoder: str,
        cache_folder: Path,
        *,
        device: str = "auto",
        keep: Callable[[FileRef, Picture], None] | None = None,
        progress: Progress = silent,
    ) -> Cohort:
        """Return the site. A file that cannot be read stays a case, without features, and is never predicted."""
        weights, files = Weights.find(encoder), list(self.found.slices.values())
        encoded = encode_files(files, weights, cache_folder, device=device, keep=keep, progress=progress)
        read = pd.DataFrame(encoded.readings, self.described.index, dtype=object)
        named = zip(read.index, files, read["fault"], strict=True)  # An upload's own path means nothing to its user.
        faults = [fault.replace(str(file), case_id) for case_id, file, fault in named if fault]
        if len(faults) == len(files):
            raise InputError(f"No image of '{self.site}' can be read. {faults[0]}")
        patients = self.described["patient"].mask(lambda each: each == "", read["patient"])
        classes, case_ids = find_classes(self.described["label"]), self.described.index.to_numpy(object)
        images = [None if fault else Slice(file, encoder) for file, fault in zip(files, read["fault"], strict=True)]
        return Cohort(
            case_ids=case_ids,
            sites=np.full(len(files), self.site, dtype=object),
            patients=np.where(patients == "", case_ids, patients),
            labels=classes.encode(self.described["label"].to_numpy(object)),
            classes=classes.names,
            positive=classes.positive,
            features=encoded.features,
            feature_names=encoded.names,
            views=encoded.views,
            details={
                Detail.FEATURE_SET: np.full(len(files), weights.feature_set, dtype=object),
                Detail.FLAGS: read["flag"].mask(read["fault"] != "", UNREADABLE).to_numpy(object),
            },
            images=np.array(images, dtype=object),
            notes=(*self.notes, *faults),
        )


def shared_cache() -> Path:
    """Return where the command line and Python keep encoded slices."""
    return Workspace().folder / "encoded"


def read_images(
    sites: Mapping[str, str | PathLike[str]],
    *,
    positive: str | None = None,
    groups: Mapping[str, str] | None = None,
    encoder: str | PathLike[str] = DEFAULT_ENCODER,
    device: str = "auto",
    progress: Progress = silent,
) -> Cohort:
    """Read each site's folder or ZIP of PNG, JPEG or single DICOM images. A case's id is its file's path there.

    Labels and patients come from a labels.csv (file, label, patient), or else from the names of the subfolders.

    Args:
        positive: The class that must not be missed, unless the names make it plain.
        groups: The class of each label, where sites spell them differently: {"CT_COVID": "covid"}.
        encoder: A timm model's name on the model hub, or a folder with its config.json and model.safetensors.

    Example:
        >>> read_images({"partner": "theirs.zip", "mine": "slices"}, positive="covid")
    """
    if not isinstance(sites, Mapping) or not sites:
        raise InputError("Give each site's name with its folder or ZIP, as in {'partner': 'theirs', 'mine': 'ours'}.")
    listings = [Listing.of(str(site), Path(place).expanduser(), groups or {}) for site, place in sites.items()]
    by_site = {f"site '{each.site}'": find_classes(each.described["label"]).names for each in listings}
    if len(by_site) < len(sites):
        raise InputError(f"Two of the sites {listing(sites)} have the same name.")
    check_compatible(by_site.items())
    classes = find_classes([name for names in by_site.values() for name in names], positive)

    ends = np.cumsum([0, *(len(each.described) for each in listings)]) / sum(len(each.described) for each in listings)
    cohort = merge(
        each.encode(str(encoder), shared_cache(), device=device, progress=stage(progress, *ends[n : n + 2]))
        for n, each in enumerate(listings)
    )
    return replace(cohort, labels=classes.encode(cohort.label_names), classes=classes.names, positive=classes.positive)
