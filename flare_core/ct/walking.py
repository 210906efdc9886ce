"""Listing the files under the paths that the user gave."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from flare_core.ct.archives import open_archive
from flare_core.ct.confinement import Confinement
from flare_core.ct.inventory import FileRef, Refusal
from flare_core.errors import InputError

OTHER_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz")


def walk(paths: Iterable[str | os.PathLike[str]]) -> Iterator[FileRef | Refusal]:
    """Yield each file once, in a fixed order, and each folder or archive that cannot be listed."""
    seen: set[str] = set()
    pending = [Path(os.path.normpath(Path(path).absolute())) for path in paths][::-1]
    given, confinement = set(pending), Confinement.current()
    while pending:
        path = pending.pop()
        try:
            if confinement and not confinement.permits(path):
                yield Refusal(str(path), f"{path} leads out of the folders that this server reads.")
            elif path.is_dir():
                if _is_new(os.path.realpath(path), seen):
                    pending += sorted(path.iterdir(), key=str, reverse=True)
            elif path.is_file():
                if not _is_new(str(path), seen):
                    continue
                yield from _file(path)
                if path in given and path.name.upper() == "DICOMDIR":  # an index of the files beside it
                    pending.append(path.parent)
            elif path in given:
                yield Refusal(str(path), f"{path} is not a file or a folder. Check the path.")
        except OSError as error:
            yield Refusal(str(path), f"{path} cannot be read: {error.strerror}.")
        except InputError as error:
            yield Refusal(str(path), str(error))


def path_of(ref: FileRef) -> PurePosixPath:
    """Return a file's path, with an archive as one of its folders."""
    return PurePosixPath(str(ref).replace("\\", "/"))


def is_resource_fork(ref: FileRef) -> bool:
    """Tell the companions that macOS writes, which borrow the name of a real file."""
    return path_of(ref).name.startswith("._")


def _is_new(path: str, seen: set[str]) -> bool:
    new = path not in seen
    seen.add(path)
    return new


def _file(path: Path) -> Iterator[FileRef | Refusal]:
    refs = [FileRef(str(path))]
    if path.suffix.lower() == ".zip" and not is_resource_fork(refs[0]):
        names = set(open_archive(str(path)).namelist())
        refs = [FileRef(refs[0].path, name) for name in sorted(names) if name and not name.endswith(("/", "\\"))]
    for ref in refs:
        if str(ref).lower().endswith(OTHER_ARCHIVES) and not is_resource_fork(ref):
            yield Refusal(str(ref), f"{ref} is not a ZIP, or is an archive inside another. Unpack it first.")
        else:
            yield ref
