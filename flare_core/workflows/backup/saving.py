"""Writing a backup, a piece at a time, while others work on the project."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

from flare_core import __version__
from flare_core.errors import InputError
from flare_core.files import DRAFT_SUFFIX, writing
from flare_core.progress import Progress, Update, silent
from flare_core.workflows.backup.layout import FILES, MANIFEST, MANIFEST_NAME, STORE_FILES, Manifest
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Project, rows
from flare_core.workspace.database import now
from flare_core.workspace.project import KEY_FILE
from flare_core.workspace.snapshots import site_digests

CHANGED = "Cases were added or removed during the backup, so it was not kept. Try again."


def back_up(project: Project, path: str | os.PathLike[str], progress: Progress = silent) -> None:
    """Save a project to a file, whole or not at all."""
    if Path(path).resolve().is_relative_to(project.folder.parent):
        raise InputError(f"{path} lies among the projects, and would be lost with them. Choose another folder.")
    with writing(path, private=True) as file:
        write_backup(project, file, progress)
        file.flush()
        if file.seekable():
            os.fsync(file.fileno())


def write_backup(project: Project, file: BinaryIO, progress: Progress = silent) -> None:
    """Write the labels and runs of one moment, and then the files, which hold at least what those need."""
    with ZipFile(file, "w") as archive:
        with project.database.read() as db:
            sites = site_digests(db)
            rows.dump(db, archive.writestr)
        paths, copied = _files(project), 0
        for index, (name, path) in enumerate(paths.items()):
            progress(Update(index / len(paths), "Copying files"))
            copied += _copy(path, archive, FILES + name)
        with project.database.read() as db:
            if site_digests(db) != sites:
                raise InputError(CHANGED)
        manifest = Manifest(
            release=__version__, made_at=now(), name=project.name, folder=str(project.folder), files=copied
        )
        archive.writestr(MANIFEST_NAME, MANIFEST.dump_json(manifest))


def backup_bytes(project: Project) -> int:
    """Return about how large a backup would be."""
    size = 0
    for path in (project.database.path, *_files(project).values()):
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size


def _files(project: Project) -> dict[str, Path]:
    """Return the files by their names in the backup. Packed DICOM results are large, and can be made again."""
    paths = {path.relative_to(project.folder).as_posix(): path for path in sorted(project.folder.rglob("*"))}
    if intakes := Intake.all(project):  # Other projects' patients have pseudonyms by the same secret.
        paths[KEY_FILE] = project.pseudonyms_key
    outboxes = {intake.outbox for intake in intakes}
    return {
        name: path
        for name, path in paths.items()
        if path.is_file() and not path.is_symlink() and not name.startswith(STORE_FILES) and path.parent not in outboxes
        if not (path.name.startswith(".") and path.suffix == DRAFT_SUFFIX)
    }


def _copy(path: Path, archive: ZipFile, name: str) -> bool:
    """Return whether the file was still there."""
    try:
        source = path.open("rb")
    except FileNotFoundError:
        return False
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    with source, archive.open(name, "w", force_zip64=True) as target:
        shutil.copyfileobj(source, target)
    return True
