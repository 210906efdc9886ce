"""The slices under a folder or in a ZIP, and the labels file beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from flare_core.ct.inventory import FileRef, Refusal
from flare_core.ct.walking import path_of, walk
from flare_core.errors import InputError, listing
from flare_core.slices.limits import MOST_SLICES

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".dcm", ".dicom", ".ima")
OTHER_PICTURE_SUFFIXES = (".tif", ".tiff", ".bmp", ".gif", ".webp", ".heic")
LABELS_STEM = "labels"
LABELS_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")


@dataclass(frozen=True)
class Found:
    """A site's files.

    Attributes:
        slices: Each by its path within the folder, written with `/`.
        labels: The labels file, likewise; or nothing.
        notes: What was passed over.
    """

    slices: dict[str, FileRef]
    labels: dict[str, FileRef]
    notes: tuple[str, ...]


def find_slices(place: Path) -> Found:
    """List a folder or a ZIP. A ZIP of one folder counts as that folder, and hidden files are passed over."""
    root, files, notes, named = path_of(FileRef(str(place.resolve()))), {}, [], 0
    for entry in walk([place.resolve()]):
        if isinstance(entry, Refusal):
            notes.append(entry.reason)
            continue
        path = path_of(entry).relative_to(root.parent if path_of(entry) == root else root)
        if not any(part.startswith((".", "__MACOSX")) for part in path.parts):
            files[path] = entry
            if (named := named + _is_slice(path)) > MOST_SLICES:
                raise InputError(f"{place} holds more than the limit of {MOST_SLICES:,} slices. Add fewer.")
    if place.is_file() and len(tops := {path.parts[0] for path in files}) == 1 and PurePosixPath(*tops) not in files:
        files = {PurePosixPath(*path.parts[1:]): file for path, file in files.items()}

    slices = {str(path): file for path, file in files.items() if _is_slice(path)}
    if others := [path for path in files if path.suffix.lower() in OTHER_PICTURE_SUFFIXES]:
        notes.append(f"These pictures are not PNG, JPEG or DICOM, and were not read: {listing(others)}.")
    if not slices:
        raise InputError(" ".join([*notes, f"There is no PNG, JPEG or DICOM image in {place}."]))
    return Found(slices, {str(path): files[path] for path in _labels_file(list(files), place)}, tuple(notes))


def _is_slice(path: PurePosixPath) -> bool:
    """DICOM files often have no ending, or a number for one."""
    ending = path.suffix.lower()
    unnamed = (not ending or ending[1:].isdigit()) and path.name.upper() not in (
        "DICOMDIR",
        "README",
        "LICENSE",
        "VERSION",
    )
    return ending in PICTURE_SUFFIXES or unnamed


def _labels_file(paths: Sequence[PurePosixPath], place: Path) -> list[PurePosixPath]:
    found = [path for path in paths if path.stem.lower() == LABELS_STEM and path.suffix.lower() in LABELS_SUFFIXES]
    if len(found) > 1:
        raise InputError(f"{place} has several labels files: {listing(found)}. Keep one.")
    return found
