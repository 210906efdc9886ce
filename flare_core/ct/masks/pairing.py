"""Giving each mask of an inventory to its study."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from flare_core.ct.dicom.parsing import blaming, quiet
from flare_core.ct.files import open_file
from flare_core.ct.inventory import FileRef, Inventory, Refusal
from flare_core.ct.masks.by_name import Names
from flare_core.ct.masks.by_reference import References
from flare_core.ct.masks.parts import MaskFault, MaskRef, Part
from flare_core.ct.masks.words import Words
from flare_core.ct.volumes import is_volume
from flare_core.errors import InputError

__all__ = ["MaskRef", "pair_masks"]


def pair_masks(
    inventory: Inventory, aliases: Mapping[str, str] | None = None, *, revisions: bool = True
) -> tuple[Mapping[str, tuple[MaskRef, ...]], tuple[Refusal, ...]]:
    """Return the masks of each study that has some, by `Study.key`, and the masks that fit no study or several.

    No pixels are decoded. A DICOM mask must share the frame of reference of its study's proposed series.

    Args:
        aliases: Further names for studies, each with its `Study.key`: the case ids that `write_masks` was given.
        revisions: Without them, the masks can only be listed, and a file is hashed only to tell it from a rival.
    """
    volumes = {file for file in inventory.masks if is_volume(str(file))}
    names = Names(inventory.studies if volumes else (), sorted(volumes), aliases or {})
    references = References(inventory.studies)
    rivals: dict[tuple[str, Part, Words, bool], list[MaskRef]] = defaultdict(list)
    refused: list[Refusal] = []
    for file in sorted(inventory.masks):
        with _refusing(file, refused):
            key, words, ref = _by_name(file, names) if file in volumes else _by_reference(file, references)
            rivals[key, ref.part, words, ref.corrected].append(ref)

    paired: dict[str, list[MaskRef]] = {}
    for (key, part, *_), refs in rivals.items():
        versions: dict[str, MaskRef] = {}
        for ref in refs:
            with _refusing(ref.file, refused):
                revision = _revision(ref) if revisions or len(refs) > 1 else ""
                versions.setdefault(revision, replace(ref, revision=revision))
        if len(versions) > 1 and part not in (Part.UNKNOWN, Part.OTHER):
            reason = f"This mask is one of {len(versions)} of the same name for one scan, and they differ. Keep one."
            refused += [Refusal(str(ref.file), reason) for ref in versions.values()]
        elif versions:
            paired.setdefault(key, []).extend(versions.values())
    return {key: tuple(sorted(refs, key=lambda ref: ref.revision)) for key, refs in paired.items()}, tuple(refused)


@contextmanager
def _refusing(file: FileRef, refused: list[Refusal]) -> Iterator[None]:
    try:
        with quiet(), blaming(file):
            yield
    except MaskFault as fault:
        refused.append(Refusal(str(file), f"This mask {fault}"))
    except InputError as error:
        refused.append(Refusal(str(file), str(error)))


def _by_name(file: FileRef, names: Names) -> tuple[str, Words, MaskRef]:
    match = names.match(file)
    return match.key, match.words, MaskRef(file=file, revision="", part=match.part, corrected=match.corrected)


def _by_reference(file: FileRef, references: References) -> tuple[str, Words, MaskRef]:
    study, series = references.match(file)
    return study.key, (), MaskRef(file=file, revision="", dicom=True, thickness_mm=series.acquisition.thickness_mm)


def _revision(ref: MaskRef) -> str:
    digest = hashlib.sha256(f"{ref.part.name} {ref.corrected}".encode())
    if ref.part is not Part.OTHER:
        with open_file(ref.file) as content:
            while block := content.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:32]
