"""Saving a browser's uploads."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import IO

from flare_core.files import write_file

Uploads = Iterable[tuple[str, IO[bytes]]]


def save_uploads(uploads: Uploads, root: Path) -> Path:
    """Save files below `root` under their own relative names, and return it. A namesake gets a folder of its own."""
    for index, (name, content) in enumerate(uploads):
        parts = [part.replace(":", "_") for part in PurePosixPath(name.replace("\\", "/")).parts if part.strip("./ ")]
        target = root.joinpath(*parts or ["unnamed"])
        target = root.joinpath(str(index), *parts or ["unnamed"]) if target.exists() else target
        target.parent.mkdir(parents=True, exist_ok=True)
        write_file(target, content.read())
    return root
