"""A site's scans on their way into a project. Each step is kept on disk, so a reload or a kill loses nothing."""

import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from flare_core.ct.inventory import Inventory, Refusal
from flare_core.errors import InputError
from flare_core.exchange.pacs.folders import unfinished_folder
from flare_core.files import write_file
from flare_core.tables.details import Detail
from flare_core.tables.names import fold, tidy
from flare_core.workflows.images.store import SliceStore
from flare_core.workflows.scans.store import Store
from flare_core.workflows.uploads import Uploads, save_uploads
from flare_core.workspace import Project

VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Record:
    """Where an intake stands. It identifies patients, and stays in the project's folder.

    Attributes:
        paths: Where the measured scans are.
        new_paths: Those that have been given since, and wait to be measured.
        to_fetch: The UIDs of the studies that were picked in a PACS, and have not joined `new_paths` yet.
        choices: By case id, the key of the series that the user prefers.
        scans: A row for each measured case: its identity, and the key of its measurement.
        refused: In the last batch.
    """

    version: int = VERSION
    site: str
    paths: tuple[str, ...] = ()
    new_paths: tuple[str, ...] = ()
    to_fetch: tuple[str, ...] = ()
    choices: dict[str, str] = field(default_factory=dict)
    scans: tuple[dict[str, str], ...] = ()
    refused: tuple[Refusal, ...] = ()

    @property
    def all_paths(self) -> tuple[str, ...]:
        """The old and the new paths, each once."""
        return tuple(dict.fromkeys([*self.paths, *self.new_paths]))

    @property
    def names(self) -> dict[str, str]:
        """By case id, how the local user knows each scan: by patient and date, and by its id if that is not enough."""
        names = {
            row["case_id"]: f"{row['hospital_id'] or row['accession']} {row['date']}".strip() for row in self.scans
        }
        counts = Counter(names.values())
        return {case: name if name and counts[name] == 1 else f"{name} {case}".strip() for case, name in names.items()}

    @property
    def identities(self) -> pd.DataFrame:
        """The measured cases as a table."""
        return pd.DataFrame(list(self.scans), dtype=object)


RECORD, INVENTORY = TypeAdapter(Record), TypeAdapter(Inventory)


@dataclass(frozen=True)
class Intake:
    """One site's folder of scans."""

    project: Project
    site: str

    @classmethod
    def all(cls, project: Project) -> list[Self]:
        """Return a project's intakes, by site."""
        sites = sorted(_read(path).site for path in project.scans_folder.glob("*/record.json"))
        return [cls(project, site) for site in sites]

    @classmethod
    def named(cls, project: Project, site: str) -> Self:
        """Return the intake for a name that the user typed, unless that site cannot take scans."""
        known = {fold(each.name): each.name for each in project.sites()}
        intake = cls(project, known.get(fold(site), tidy(site)))
        if not intake.site:
            raise InputError("Give the site a name.")
        if SliceStore.all(project):
            raise InputError("This project holds slice images, which scans cannot join. Start a new project.")
        if intake.is_site and not any((cohort := project.cohort()).detail(Detail.FEATURE_SET)[cohort.at(intake.site)]):
            raise InputError(f"The project already has the site '{intake.site}', from a table. Choose another name.")
        return intake

    @classmethod
    def begin(cls, project: Project, site: str, path: str = "", uploads: Uploads = ()) -> Self:
        """Start on a folder or file, on uploads, or on both. A site that was measured before gains the new scans."""
        intake = cls.named(project, site)
        paths = [Path(path.strip().strip('"')).expanduser().absolute()] if path.strip() else []
        if paths and not paths[0].exists():
            raise InputError(f"There is no folder or file {paths[0]} on this computer.")
        if uploads := list(uploads):
            paths.append(save_uploads(uploads, intake.uploads / uuid4().hex[:8]))
        if not paths:
            raise InputError("Give the path of a folder, or upload the scans.")
        intake.add(paths)
        return intake

    @property
    def folder(self) -> Path:
        """Holds the record, the inventory, the uploads and the measurements."""
        return self.project.scan_folder(self.site)

    @property
    def uploads(self) -> Path:
        """Holds FLARE's own copies of scans: a folder for each upload, and for each study from a PACS."""
        return self.folder / "uploads"

    @property
    def outbox(self) -> Path:
        """Holds the site's packed DICOM results, until its scans change."""
        return self.folder / "outbox"

    @property
    def inventory_file(self) -> Path:
        """Exists once the paths have been searched."""
        return self.folder / "inventory.json"

    @property
    def is_site(self) -> bool:
        """Whether the project has the site already."""
        return any(site.name == self.site for site in self.project.sites())

    @property
    def store(self) -> Store:
        """The site's measurements and previews."""
        return Store(self.folder / "measured", self.folder / "previews")

    def inventory(self) -> Inventory:
        """Return what the search found."""
        return INVENTORY.validate_json(self.inventory_file.read_bytes())

    def record(self) -> Record:
        """Return where the intake stands."""
        path = self.folder / "record.json"
        return _read(path) if path.exists() else Record(site=self.site)

    def update(self, **changes: Any) -> None:
        """Change the record."""
        if "scans" in changes:
            shutil.rmtree(self.outbox, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        write_file(self.folder / "record.json", RECORD.dump_json(replace(self.record(), **changes)))

    def add(self, paths: Iterable[Path]) -> None:
        """Take new paths, which then have to be searched."""
        self.inventory_file.unlink(missing_ok=True)
        self.update(new_paths=(*self.record().new_paths, *map(str, paths)))

    def discard(self) -> None:
        """Give up the new paths, and any fetch. Without a site, nothing of the intake remains."""
        self._drop(new_paths=(), to_fetch=())

    def give_up_fetch(self) -> None:
        """Forget the studies that are still to come from a PACS."""
        self._drop(to_fetch=())

    def _drop(self, **changes: Any) -> None:
        """Change the record, and delete the copies that it no longer names."""
        if not self.is_site and not changes.get("new_paths", self.record().new_paths):
            shutil.rmtree(self.folder, ignore_errors=True)
            return
        self.update(**changes)
        kept = {Path(path).name for path in self.record().all_paths}
        for copy in (*self.uploads.glob("*"), unfinished_folder(self.uploads)):
            if copy.name not in kept:
                shutil.rmtree(copy, ignore_errors=True)


def _read(path: Path) -> Record:
    try:
        record = RECORD.validate_json(path.read_bytes())
    except ValidationError:
        raise InputError("The record of a site's scans is damaged. Remove the site, and add its scans again.") from None
    if record.version > VERSION:
        raise InputError("A site's scans were added by a newer release of FLARE. Upgrade FLARE to open them.")
    return record
