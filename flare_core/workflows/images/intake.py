"""A site's slices on their way into a project: say where they are, check what was found, encode."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from flare_core.errors import InputError
from flare_core.progress import Progress
from flare_core.slices.weights import DEFAULT_ENCODER, encoder_of
from flare_core.tables.names import fold, tidy
from flare_core.tables.provenance import feature_set
from flare_core.workflows.images.reading import Listing
from flare_core.workflows.images.store import Record, SliceStore
from flare_core.workflows.uploads import Uploads, save_uploads
from flare_core.workspace import Project


def encoder_in_use(project: Project) -> str | None:
    """Return the encoder that further sites must share, if the project has slices or their features."""
    sites = {site.name for site in project.sites()}
    if records := [record for store in SliceStore.all(project) if store.site in sites and (record := store.record())]:
        return records[0].encoder
    return encoder_of(feature_set(project.cohort())) if sites else None


def begin(project: Project, site: str, path: str = "", uploads: Uploads = (), encoder: str = DEFAULT_ENCODER) -> None:
    """Take a folder or ZIP, or uploads, for a new site."""
    store, sites, uploads = SliceStore(project, tidy(site)), project.sites(), list(uploads)
    if not store.site:
        raise InputError("Give the site a name.")
    if fold(site) in (fold(each.name) for each in sites) or store.folder.exists():
        raise InputError(f"The project already has the site '{store.site}'. Choose another name.")
    if sites and not encoder_in_use(project):
        raise InputError("This project holds tables or scans, which slice images cannot join. Start a new project.")
    if not path and not uploads:
        raise InputError("Give the path of a folder, or upload the slices.")
    try:
        place = path or str(only_entry(save_uploads(uploads, store.scratch / "uploads")).relative_to(store.folder))
        store.write(Record(site=store.site, encoder=encoder_in_use(project) or encoder, place=place))
        listing(store, {})
    except InputError:
        store.discard()
        raise


def only_entry(folder: Path) -> Path:
    """Return the one ZIP or folder that was uploaded, or else the folder of all uploads."""
    first, *others = folder.iterdir()
    return first if not others and (first.is_dir() or first.suffix.lower() == ".zip") else folder


def listing(store: SliceStore, groups: Mapping[str, str]) -> Listing:
    """Return what waits to be added."""
    return Listing.of(store.site, store.folder / _waiting(store).place, groups)


def add_slices(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """The job: encode the slices of `arguments["site"]`, and add the site. Run again, it goes on where it stopped."""
    store = SliceStore(project, arguments["site"])
    record = _waiting(store)
    record = replace(record, encoder=encoder_in_use(project) or record.encoder)
    store.write(record)
    if store.site not in (site.name for site in project.sites()):
        found = listing(store, arguments["groups"])
        case_of = {file: case_id for case_id, file in found.found.slices.items()}
        site = found.encode(
            record.encoder,
            store.scratch / "encoded",
            keep=lambda file, picture: store.keep(case_of[file], picture.image),
            progress=progress,
        )
        project.add_sites(site, origin="slice images")
    store.write(replace(record, place=""))
    shutil.rmtree(store.scratch, ignore_errors=True)


def _waiting(store: SliceStore) -> Record:
    if (record := store.record()) is None or not record.place:
        raise InputError(f"No slices of '{store.site}' wait to be added.")
    return record
