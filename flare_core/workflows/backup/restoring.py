"""Making a new project of a backup, which may be damaged or may not be what it claims."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import BinaryIO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from flare_core.errors import InputError
from flare_core.files import free_bytes
from flare_core.progress import Progress, Update, silent
from flare_core.workflows.backup import layout
from flare_core.workflows.backup.layout import FILES, MANIFEST, MANIFEST_NAME, STORE_FILES, Manifest
from flare_core.workflows.backup.relocating import relocated
from flare_core.workflows.images.store import SliceStore
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Project, Workspace, rows

ENCRYPTED_FLAG = 0x1
MALFORMED = (BadZipFile, EOFError, LookupError, TypeError, ValueError, AttributeError, OverflowError, RuntimeError)
CLASHING_NAMES = (FileExistsError, NotADirectoryError, IsADirectoryError)


def restore(path: str | os.PathLike[str], *, name: str | None = None, progress: Progress = silent) -> Project:
    """Restore a backup file. No project is ever replaced: if its own name is taken, it gets "(restored)" added."""
    try:
        file = Path(path).open("rb")  # noqa: SIM115
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    with file:
        return read_backup(file, str(path), name=name, progress=progress)


def read_backup(file: BinaryIO, title: str, *, name: str | None = None, progress: Progress = silent) -> Project:
    """Restore a backup from a stream, which messages call `title`."""
    workspace, size = Workspace(), file.seek(0, os.SEEK_END)
    with _blaming(title, OSError), ZipFile(file) as archive:
        manifest = _checked(archive, size, title)
        if size > (free := free_bytes(workspace.folder)):
            raise InputError(f"{title} needs {size / 1e6:,.0f} MB, and the disk has {free / 1e6:,.0f} MB free.")

        def fill(project: Project) -> None:
            with _blaming(title, *CLASHING_NAMES):
                _fill(project, archive, manifest, progress)

        return workspace.create(name or _free_name(manifest.name, workspace.names()), fill)


def _checked(archive: ZipFile, size: int, title: str) -> Manifest:
    """Refuse, before anything is written, all that the list of members can show to be wrong."""
    members = archive.infolist()
    if any(each.compress_type != ZIP_STORED or each.flag_bits & ENCRYPTED_FLAG for each in members):
        raise ValueError("FLARE neither compresses nor encrypts.")
    if sum(each.file_size for each in members) > size:
        raise ValueError("Members overlap.")
    header = json.loads(_whole(archive, MANIFEST_NAME))
    if header["format"] != layout.KIND:
        raise ValueError("Another format.")
    if header["version"] > layout.VERSION:
        raise InputError(f"{title} was saved by a newer release of FLARE. Upgrade FLARE to restore it.")
    manifest, files = MANIFEST.validate_python(header), _files(archive)
    if len(files) != manifest.files or not manifest.name.strip() or not all(map(_stays_inside, files)):
        raise ValueError("Not the files that were saved.")
    return manifest


def _files(archive: ZipFile) -> dict[str, ZipInfo]:
    return {each.filename.removeprefix(FILES): each for each in archive.infolist() if each.filename.startswith(FILES)}


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # knows both separators, and drives
    return not path.anchor and ".." not in path.parts and not path.parts[0].casefold().startswith(STORE_FILES)


def _fill(project: Project, archive: ZipFile, manifest: Manifest, progress: Progress) -> None:
    taken: set[str] = set()

    def take_once(name: str) -> bytes:
        if name in taken:
            raise ValueError("A value that is used twice could multiply the size.")
        taken.add(name)
        return _whole(archive, name)

    with project.database.write() as db:
        rows.load(db, take_once)
    for index, (name, member) in enumerate(_files(archive).items()):
        progress(Update(index / manifest.files, "Copying files"))
        path = project.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with archive.open(member) as source, path.open("xb") as target:
            if path.suffix == ".json" and member.file_size <= layout.MOST_BYTES_IN_MEMORY:
                target.write(relocated(source.read(), manifest.folder, project.folder.with_suffix("")))
            else:
                shutil.copyfileobj(source, target)
    _try_out(project)


def _try_out(project: Project) -> None:
    """Read what every page reads, so that a project that cannot be opened never appears."""
    try:
        project.classes(), project.my_site(), project.runs.all(), project.history(), Intake.all(project)
        SliceStore.all(project)
        if project.sites():
            project.snapshot()
    except InputError as error:
        raise ValueError("The project cannot be read.") from error


def _whole(archive: ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > layout.MOST_BYTES_IN_MEMORY:
        raise ValueError("No project holds so large a value.")
    return archive.read(name)


def _free_name(name: str, taken: list[str]) -> str:
    names = (f"{name} (restored{f' {number}' * (number > 1)})" if number else name for number in count())
    return next(each for each in names if each not in taken)


@contextmanager
def _blaming(title: str, *others: type[Exception]) -> Iterator[None]:
    faults: tuple[type[Exception], ...] = (*MALFORMED, sqlite3.Error, *others)
    try:
        yield
    except InputError:
        raise
    except faults:
        raise InputError(f"{title} is not a FLARE backup, or it is damaged. Nothing was restored.") from None
