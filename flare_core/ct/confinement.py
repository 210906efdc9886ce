"""The folders to which a shared server's reading is confined. Its workers learn them from their environment."""

import os
from pathlib import Path

SHARED_VARIABLE = "FLARE_SHARED"
ROOTS_VARIABLE = "FLARE_ROOTS"


def roots() -> tuple[Path, ...] | None:
    """Return the folders that may be read, with their links resolved, or None where any may."""
    if os.environ.get(SHARED_VARIABLE, "0") in ("", "0"):
        return None
    names = os.environ.get(ROOTS_VARIABLE, "").split(os.pathsep)
    return tuple(Path(os.path.realpath(name)) for name in names if name)


def is_permitted(path: Path, folders: tuple[Path, ...] | None) -> bool:
    """Tell whether a path ends in one of the folders, once its links and `..` are followed."""
    return folders is None or any(map(Path(os.path.realpath(path)).is_relative_to, folders))


def escapes(path: Path, folders: tuple[Path, ...] | None) -> bool:
    """Tell whether a link on an absolute path leads outside the folders."""
    return folders is not None and Path(os.path.realpath(path)) != path and not is_permitted(path, folders)
