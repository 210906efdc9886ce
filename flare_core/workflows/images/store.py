"""A project's own grey copies of a site's slices. They go with the site, and outlast the files they came from."""

import hashlib
import io
import json
import shutil
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from flare_core.cohort import Cohort
from flare_core.ct.inventory import FileRef
from flare_core.errors import InputError
from flare_core.files import write_file
from flare_core.slices.pictures import Slice
from flare_core.slices.weights import DEFAULT_ENCODER
from flare_core.workspace import Project

VERSION = 1
RECORD = "slices.json"


@dataclass(frozen=True, kw_only=True)
class Record:
    """How a site's slices are, or were, added.

    Attributes:
        place: The folder or ZIP, until they have been added. A relative one lies in the site's own folder.
    """

    version: int = VERSION
    site: str
    encoder: str = DEFAULT_ENCODER
    place: str = ""


@dataclass(frozen=True)
class SliceStore:
    """One site's folder."""

    project: Project
    site: str

    @classmethod
    def all(cls, project: Project) -> list[Self]:
        """Return those of a project that have a record, by site."""
        return [
            cls(project, site) for site in sorted(_read(path).site for path in project.scans_folder.glob(f"*/{RECORD}"))
        ]

    @property
    def folder(self) -> Path:
        """Holds the record and the pictures."""
        return self.project.scan_folder(self.site)

    @property
    def scratch(self) -> Path:
        """Holds the uploads and the encoder's cache, until the site has been added."""
        return self.folder / "arriving"

    @property
    def pictures(self) -> Path:
        """Holds a PNG a case."""
        return self.folder / "slices"

    def record(self) -> Record | None:
        """Return the record, if the site is one of slices."""
        return _read(path) if (path := self.folder / RECORD).exists() else None

    def write(self, record: Record) -> None:
        """Replace the record."""
        self.pictures.mkdir(parents=True, exist_ok=True)
        write_file(self.folder / RECORD, json.dumps(asdict(record)).encode())

    def picture(self, case_id: str) -> Path:
        """Return where a case's picture is, if it has one."""
        return self.pictures / picture_name(case_id)

    def keep(self, case_id: str, image: Image.Image) -> None:
        """Save a case's picture, without any of its file's metadata."""
        write_file(self.picture(case_id), png(image))

    def discard(self) -> None:
        """Give up slices that have not been added."""
        if self.site not in (site.name for site in self.project.sites()):
            shutil.rmtree(self.folder, ignore_errors=True)


def picture_name(case_id: str) -> str:
    """Return a file name that says nothing of the case."""
    return f"{hashlib.sha256(case_id.encode(errors='replace')).hexdigest()[:32]}.png"


def png(image: Image.Image) -> bytes:
    """Return the pixels alone, as PNG."""
    file = io.BytesIO()
    Image.fromarray(np.asarray(image)).save(file, "PNG", compress_level=1)
    return file.getvalue()


def with_images(project: Project, cohort: Cohort) -> Cohort:
    """Return a project's cases with the references to their pictures."""
    images = np.full(len(cohort), None)
    for store in SliceStore.all(project):
        if store.site in cohort.site_names and (record := store.record()):
            rows, folder = np.flatnonzero(cohort.at(store.site) & ~np.isnan(cohort.features[:, 0])), store.pictures
            images[rows] = [
                Slice(FileRef(f"{folder}/{picture_name(case)}"), record.encoder) for case in cohort.case_ids[rows]
            ]
    return replace(cohort, images=images) if images.any() else cohort


def forget_case(project: Project, site: str, case_id: str) -> None:
    """Delete a case's picture, if it has one."""
    SliceStore(project, site).picture(case_id).unlink(missing_ok=True)


def _read(path: Path) -> Record:
    try:
        fields = json.loads(path.read_bytes())
        record = None if fields["version"] > VERSION else Record(**fields)
    except (ValueError, TypeError, KeyError):
        raise InputError("The record of a site's slices is damaged. Remove the site, and add it again.") from None
    if record is None:
        raise InputError("A site's slices were added by a newer release of FLARE. Upgrade FLARE to open them.")
    return record
