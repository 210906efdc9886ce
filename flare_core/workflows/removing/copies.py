"""Erasing FLARE's own copies of a case's files, uploaded or fetched, from folders and ZIPs that hold others too."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from zipfile import ZipFile, ZipInfo

from flare_core.ct.dicom.parsing import blaming, is_dicom, parse_header, quiet, text
from flare_core.ct.files import file_size, open_file
from flare_core.ct.inventory import FileRef
from flare_core.ct.volume_scans import study_of
from flare_core.ct.volumes import is_volume
from flare_core.ct.walking import path_of
from flare_core.errors import InputError
from flare_core.files import writing

INDEX = "DICOMDIR"
"""Lists every patient of an export. A search does not need it."""


@dataclass(frozen=True)
class Places:
    """The files, and the folders at any depth, that hold one case and no other. A ZIP counts as a folder."""

    paths: frozenset[str]

    @classmethod
    def of(cls, own: Iterable[object], *, apart_from: Iterable[object]) -> Self:
        """Take the paths of a case's files, and those of everybody else's."""
        own_paths, shared = ({step for path in paths for step in _lineage(path)} for paths in (own, apart_from))
        return cls(frozenset(own_paths - shared))

    def __contains__(self, path: object) -> bool:
        return not self.paths.isdisjoint(_lineage(path))


def sort_strays(strays: Collection[FileRef], *, like: Collection[FileRef]) -> tuple[list[FileRef], list[FileRef]]:
    """Of files that a search passed over, such as reports and second copies, return a study's and other studies'."""
    with quiet():
        studies = {file: _study(file) for file in strays}
        own = set(map(_study, like)) - {None} if any(studies.values()) else set()
    known = [file for file in strays if studies[file]]
    return [file for file in known if studies[file] in own], [file for file in known if studies[file] not in own]


def erase_copies(copies: Iterable[FileRef], places: Places, *, within: Path) -> None:
    """Erase the places, and the indexes among the copies. Nothing outside the folder `within` is touched."""
    doomed = [file for file in copies if file in places or path_of(file).name.upper() == INDEX]
    members: dict[str, set[str]] = defaultdict(set)
    for file in doomed:
        if file.member and file.path not in places:
            members[file.path].add(file.member)
    for archive, names in members.items():
        _rewrite(Path(archive), without=names)
    for path in map(Path, (*places.paths, *(file.path for file in doomed if not file.member))):
        if path.exists() and within.resolve() in path.resolve().parents:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _rewrite(path: Path, *, without: Collection[str]) -> None:
    """The entries of folders go too, since they may be named after the patient."""
    with writing(path) as file, ZipFile(file, "w") as new, ZipFile(path) as old:
        for member in old.infolist():
            if not member.is_dir() and member.filename not in without:
                entry = ZipInfo(member.filename, member.date_time)
                entry.compress_type, entry.file_size = member.compress_type, member.file_size
                with old.open(member) as source, new.open(entry, "w") as target:
                    shutil.copyfileobj(source, target)


def _lineage(path: object) -> Iterator[str]:
    """Yield a path and all its folders."""
    step = str(path).replace("\\", "/")
    while step:
        yield step
        step = step.rpartition("/")[0]


def _study(file: FileRef) -> object:
    """Return what tells a file's study from any other, or None if it has none."""
    with suppress(InputError), blaming(file):
        if is_volume(str(file)):
            return study.key if (study := study_of(file)) else None
        with open_file(file) as stream:
            if is_dicom(stream):
                dataset, _ = parse_header(stream, file_size(file))
                return (text(dataset, "PatientID"), uid) if (uid := text(dataset, "StudyInstanceUID")) else None
    return None
