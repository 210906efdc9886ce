"""Taking a case out of its site's folder of scans, and out of later searches."""

import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from flare_core.ct.archives import close_archives
from flare_core.ct.inventory import FileRef, Inventory, Refusal
from flare_core.ct.masks.pairing import pair_masks
from flare_core.ct.search import find_scans
from flare_core.ct.walking import walk
from flare_core.errors import InputError
from flare_core.files import DRAFT_SUFFIX, write_file
from flare_core.workflows.backup.relocating import relocated
from flare_core.workflows.removing.copies import Places, erase_copies, sort_strays
from flare_core.workflows.scans.intake import INVENTORY, Intake
from flare_core.workflows.scans.pseudonyms import case_id
from flare_core.workflows.scans.viewing import CaseScan


def without_deleted(intake: Intake, inventory: Inventory) -> Inventory:
    """Return what a search found, but for the cases that the user has deleted from the site."""
    deleted = intake.project.deleted_among(intake.site, map(case_id, inventory.studies))
    if not deleted:
        return inventory
    files = _files_by_case(inventory)
    own = [file for case in deleted for file in files.pop(case)]
    return _without(inventory, deleted, Places.of(own, apart_from=[*chain(*files.values()), intake.inventory_file]))


def forget_scan(intake: Intake, case: str) -> None:
    """Erase a case's copies, measurements and previews, and every mention of it and of its files."""
    scan = CaseScan(intake, case)
    measured: set[FileRef] = set()
    with suppress(InputError):  # A case that was refused when last measured has no whereabouts.
        measured.update(_measured_files(scan))
    record, store = intake.record(), intake.store
    shutil.rmtree(intake.outbox, ignore_errors=True)
    made_here = (store.folder, store.previews, scan.file.parent)
    copied = [folder for folder in intake.folder.iterdir() if folder.is_dir() and folder not in made_here]
    found = intake.inventory() if intake.inventory_file.exists() else find_scans(copied)
    rows = tuple(row for row in record.scans if row["case_id"] != case)

    files = _files_by_case(found)
    own, others = files.pop(case, set()) | measured, set(chain(*files.values()))
    own_paths = [row["first_file"] for row in record.scans if row["case_id"] == case]
    places = _erase(intake, copied, own, others, own_paths, [row["first_file"] for row in rows])

    write_file(intake.inventory_file, INVENTORY.dump_json(_without(found, {case}, places)))
    intake.update(
        paths=tuple(path for path in record.paths if path not in places),
        choices={each: key for each, key in record.choices.items() if each != case},
        scans=rows,
        refused=_elsewhere(record.refused, places),
    )
    kept = {row["measurement"] for row in rows}
    store.drop_previews(keep=kept)
    unclaimed = [path for path in store.folder.glob("*") if path.name not in kept]  # Its earlier ones are among them.
    drafts = [path for folder in (intake.folder, scan.file.parent) for path in folder.glob(f".*{DRAFT_SUFFIX}")]
    for path in (*unclaimed, *drafts, scan.file):
        path.unlink(missing_ok=True)


def erase_returned(intake: Intake) -> None:
    """Erase the new copies of deleted cases that were uploaded or fetched again, and were not let in."""
    new = intake.record().new_paths
    copied = [Path(path) for path in new if Path(path).parent == intake.uploads]
    if not copied or not intake.project.deleted_count(intake.site):
        return
    found = find_scans(copied)
    files = _files_by_case(found)
    own = {file for case in intake.project.deleted_among(intake.site, list(files)) for file in files.pop(case)}
    places = _erase(intake, copied, own, set(chain(found.masks, *files.values())) - own, (), [intake.uploads])
    intake.update(new_paths=tuple(path for path in new if path not in places))


def _erase(
    intake: Intake,
    folders: Iterable[Path],
    own: set[FileRef],
    others: set[FileRef],
    own_paths: Iterable[object],
    other_paths: Iterable[object],
) -> Places:
    """Erase from FLARE's folders the files `own`, and the strays of their studies. Return where they were."""
    copies = [each for each in walk(folders) if isinstance(each, FileRef)]
    twins, strangers = sort_strays(set(copies) - own - others, like=own)
    close_archives()
    places = Places.of(
        [*own, *twins, *own_paths], apart_from=[*others, *strangers, *other_paths, intake.inventory_file]
    )
    erase_copies(copies, places, within=intake.folder)
    return places


def _without(inventory: Inventory, cases: Collection[str], places: Places) -> Inventory:
    return replace(
        inventory,
        studies=tuple(study for study in inventory.studies if case_id(study) not in cases),
        masks=tuple(file for file in inventory.masks if file not in places),
        refused=_elsewhere(inventory.refused, places),
    )


def _files_by_case(inventory: Inventory) -> dict[str, set[FileRef]]:
    """Return each study's series and masks. Pairing names one copy of a mask, so it is repeated for the others."""
    keys = {case_id(study): study.key for study in inventory.studies}
    files = {study.key: {file for series in study.series for file in series.files} for study in inventory.studies}
    unpaired = set(inventory.masks)
    while paired := pair_masks(replace(inventory, masks=tuple(unpaired)), keys)[0]:
        for key, masks in paired.items():
            files[key] |= {mask.file for mask in masks}
            unpaired -= files[key]
    return {case: files[key] for case, key in keys.items()}


def _measured_files(scan: CaseScan) -> tuple[FileRef, ...]:
    """Return the files that a case was measured from. If the workspace has moved since, first mend the site's paths."""
    folder = scan.intake.folder
    if (then := scan.whereabouts().site_folder) != str(folder):
        for path in (*folder.glob("*.json"), *scan.file.parent.glob("*.json")):
            write_file(path, relocated(path.read_bytes(), then, folder))
    return scan.whereabouts().series.files


def _elsewhere(refused: Iterable[Refusal], places: Places) -> tuple[Refusal, ...]:
    return tuple(each for each in refused if each.what not in places and each.what.rsplit(" and ", 1)[0] not in places)
