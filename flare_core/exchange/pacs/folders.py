"""Where a fetch keeps what has not arrived whole."""

from pathlib import Path


def unfinished_folder(folder: Path) -> Path:
    """Return where parts of studies wait: beside `folder`, so that half a chest is never measured."""
    return folder.parent / f"{folder.name}.partial"
