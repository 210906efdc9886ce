"""Each slice's label and patient: from a labels file or, without one, from the folders that it lies in."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from flare_core.ct.files import open_file
from flare_core.errors import InputError, listing
from flare_core.slices.finding import Found
from flare_core.tables import Sheet, load_sheets, names
from flare_core.tables.classes import MAX_CLASSES, NEGATIVE, POSITIVE, class_key, clean_labels

FILE_NAMES = ("file", "filename", "filepath", "path", "image", "imagename", "imagefile", "imagepath", *names.ID_NAMES)
NEUTRAL_FOLDERS = {"train", "training", "test", "testing", "val", "valid", "validation", "images", "slices", "data"}
NUMBERED = re.compile(r"(patient|pat|pt|p|case|subject|sub|id|study|scan)\d+|\d{3,}")
MOST_CLASS_FOLDERS = 10


def describe(found: Found, groups: Mapping[str, str]) -> tuple[pd.DataFrame, list[str]]:
    """Return the columns label and patient, "" where unknown, with a row for each slice's path; and notes."""
    paths = list(found.slices)
    for name, file in found.labels.items():
        with open_file(file) as stream:
            sheet = load_sheets((name, stream.read()))[0]
        return _from_sheet(sheet, PurePosixPath(name).parent, paths, groups)
    return _from_folders(paths, groups)


def _from_sheet(
    sheet: Sheet, folder: PurePosixPath, paths: Sequence[str], groups: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    file, label, patient = (
        next(iter(names.named(sheet.columns, usual)), None)
        for usual in (FILE_NAMES, names.LABEL_NAMES, names.PATIENT_NAMES)
    )
    if not file or file == patient or not (label or patient):
        raise InputError(f"{sheet.name} needs the columns file and label, but has {listing(sheet.columns, most=10)}.")
    blank = np.full(len(sheet), "", dtype=object)
    labels = clean_labels(sheet.text(label), groups) if label else blank
    patients = sheet.text(patient) if patient else blank
    if len(set(labels)) > MAX_CLASSES:
        raise InputError(f"{sheet.name}: column '{label}' has {len(set(labels)):,} values, too many for classes.")

    files_meant = _matcher(paths, folder)
    described: dict[str, tuple[str, str]] = {}
    unmatched = []
    for row, cell in enumerate(sheet.text(file)):
        meant = files_meant(cell)
        if len(meant) > 1:
            raise sheet.fault(row, file, f"'{cell}' could be any of {listing(sorted(meant))}. Write its folder too.")
        unmatched += [cell] * (not meant)
        for path in meant:
            label_so_far, patient_so_far = described.setdefault(path, (labels[row], patients[row]))
            if (class_key(label_so_far), patient_so_far) != (class_key(labels[row]), patients[row]):
                raise sheet.fault(row, file, f"'{cell}' is listed twice, differently. Keep one row.")
    if len(sheet) and not described:
        raise InputError(f"{sheet.name}: none of its files ({listing(unmatched, most=3)}) is among the images.")
    lists = {
        "files are not among the images": unmatched,
        "images are not listed": sorted(set(paths) - described.keys()),
    }
    table = pd.DataFrame([described.get(path, ("", "")) for path in paths], paths, ["label", "patient"], dtype=object)
    notes = [f"{sheet.name}: these {what}: {listing(each)}." for what, each in lists.items() if each]
    return table, notes if label else [f"{sheet.name} has no column 'label', so no slice is labelled.", *notes]


def _matcher(paths: Sequence[str], folder: PurePosixPath) -> Callable[[str], set[str]]:
    """A cell may hold a file's path, an end of it, or a longer path that ends with it; with or without the suffix."""
    exact, whole, by_end = {names.tidy(path): path for path in paths}, defaultdict(set), defaultdict(set)
    for path in paths:
        for spelling in (PurePosixPath(path), PurePosixPath(path).with_suffix("")):
            whole[_ends(spelling)[0]].add(path)
            for end in _ends(spelling):
                by_end[end].add(path)

    def files_meant(cell: str) -> set[str]:
        written = PurePosixPath(cell.replace("\\", "/"))
        if str(folder / written) in exact:
            return {exact[str(folder / written)]}
        ends = _ends(written)
        return next(filter(None, [*map(by_end.get, ends[:1]), *map(whole.get, ends)]), set())

    return files_meant


def _ends(path: PurePosixPath) -> list[str]:
    parts = [names.tidy(part).casefold() for part in path.parts]
    return ["/".join(parts[depth:]) for depth in range(len(parts))]


def _from_folders(paths: Sequence[str], groups: Mapping[str, str]) -> tuple[pd.DataFrame, list[str]]:
    """Read class/slice, class/patient/slice or patient/slice, past folders such as `train` that say neither."""
    folders = [
        [part for part in PurePosixPath(path).parent.parts if names.fold(part) not in NEUTRAL_FOLDERS] for path in paths
    ]
    while all(folders) and len({own[0] for own in folders}) == 1 and not _is_telling(folders[0][0], groups):
        folders = [own[1:] for own in folders]
    first = {own[0] for own in folders if own}
    are_patients = len(first) > MOST_CLASS_FOLDERS or all(map(_is_patient, first))
    depth = 1 if are_patients else 2
    labels = np.array(["" if are_patients or not own else own[0] for own in folders], dtype=object)
    table = pd.DataFrame(
        {
            "label": clean_labels(labels, groups),
            "patient": ["/".join(own[:depth]) if len(own) >= depth else "" for own in folders],
        },
        paths,
        dtype=object,
    )
    if patients := sorted(set(table["patient"]) - {""}):
        return table, [
            f"These folders are taken for patients: {listing(patients, most=3)}. A labels.csv can say otherwise."
        ]
    return table, []


def _is_patient(name: str) -> bool:
    return bool(NUMBERED.fullmatch(names.squash(name)))


def _is_telling(name: str, groups: Mapping[str, str]) -> bool:
    """Tell a lone class or patient from a folder that merely holds everything."""
    known = {*POSITIVE, *NEGATIVE, *map(class_key, groups)}
    return _is_patient(name) or bool({class_key(name), class_key(name).removeprefix("non")} & known)
