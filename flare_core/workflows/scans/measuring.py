"""Paths to a table of features in one call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import pandas as pd

from flare_core.cohort import Cohort
from flare_core.ct.inventory import Refusal
from flare_core.ct.search import find_scans
from flare_core.errors import InputError, listing
from flare_core.progress import Progress, silent, stage
from flare_core.tables import NO_COLUMN, read_table, to_csv
from flare_core.tables.names import tidy
from flare_core.tables.radiomics import radiomics_caveats, radiomics_settings
from flare_core.workflows.parallel import check_cluster
from flare_core.workflows.roots import check_stored_paths
from flare_core.workflows.scans.batch import run_batch
from flare_core.workflows.scans.orders import Match, Order, Region, identities, place_orders
from flare_core.workflows.scans.pseudonyms import case_id, patient_pseudonyms
from flare_core.workflows.scans.store import Store
from flare_core.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Measured:
    """What became of a batch.

    Attributes:
        table: A row a scan: case_id, site, label, patient_id, the details, then the features. It names no patient.
        identities: Which scan each case id stands for.
        orders: The scans of the table's rows.
    """

    table: pd.DataFrame = field(repr=False)
    identities: pd.DataFrame = field(repr=False)
    refused: tuple[Refusal, ...]
    orders: tuple[Order, ...] = field(repr=False)
    store: Store

    def cohort(self) -> Cohort:
        """Return the table as it would be read from a file."""
        return read_table(("scans.csv", to_csv(self.table)))


def match_table(path: str | PathLike[str], region: Region) -> tuple[Match, list[str]]:
    """Return how to measure scans as a partner's PyRadiomics table of `region` was, and what will still differ."""
    cohort = read_table(path, label=NO_COLUMN, site=NO_COLUMN)
    (site,) = cohort.site_names
    return Match(region, radiomics_settings(cohort, site)), radiomics_caveats(cohort, site)


def measure(
    paths: str | PathLike[str] | Iterable[str | PathLike[str]],
    *,
    site: str,
    prefer: str = "",
    match: Match | None = None,
    masks_out: str | PathLike[str] | None = None,
    device: str = "auto",
    cluster: str | None = None,
    progress: Progress = silent,
) -> Measured:
    """Measure the best series of each study in some folders, ZIPs or files. Earlier measurements are reused.

    Args:
        prefer: Where a study has a suitable series with this text in its description or kernel, measure that.
        match: Also measure as a partner's PyRadiomics table was.
        masks_out: A folder for the masks.
        cluster: The address of a Dask scheduler, whose workers then measure in place of this computer's cores.
    """
    if cluster:
        check_cluster(cluster)
    paths = [paths] if isinstance(paths, str | PathLike) else list(paths)
    inventory = find_scans(
        [Path(path).absolute() for path in paths], progress=stage(progress, 0, 0.05, "Looking for scans")
    )
    choices = {
        case_id(study): series.key
        for study in inventory.studies
        for series in sorted(study.series, key=lambda series: series.slices)
        if prefer
        and not series.unsuitable
        and prefer.casefold() in f"{series.description} {series.acquisition.kernel}".casefold()
    }
    if prefer and inventory.studies and not choices:
        raise InputError(f"No suitable series has '{prefer}' in its description or kernel.")
    orders, refused = place_orders(inventory, choices=choices, match=match)
    if not orders and not refused:
        raise InputError(f"There is no DICOM, NIfTI or NRRD scan in {listing(paths)}.")
    folder = Path(masks_out).absolute() if masks_out else None
    kept = Workspace().folder / "measured"
    return measure_orders(
        orders,
        refused,
        site,
        Store(kept, kept / "previews"),
        masks_out=folder,
        device=device,
        cluster=cluster,
        progress=stage(progress, 0.05, 1),
    )


def measure_orders(
    orders: Sequence[Order],
    refused: Sequence[Refusal],
    site: str,
    store: Store,
    *,
    key_file: Path | None = None,
    masks_out: Path | None = None,
    device: str = "auto",
    cluster: str | None = None,
    progress: Progress = silent,
) -> Measured:
    """Run a batch, and gather its table."""
    if not tidy(site):
        raise InputError("Give the site a name.")
    files = (file for order in orders for file in (*order.series.files, *(mask.file for mask in order.masks)))
    check_stored_paths(file.path for file in files)  # The search may be a restored backup's, or older than the roots.
    if device != "auto" and not cluster:  # Asked here, so that a wrong device does not refuse every scan.
        from flare_core.device import choose_device

        choose_device(device, step_size=0)
    failed = run_batch(orders, store, masks_out=masks_out, device=device, cluster=cluster, progress=progress)
    refused = (*refused, *failed)
    done, details, features = [], [], []
    for order in orders:
        if found := store.get(order.key):
            done.append(order)
            details.append(found.details)
            features.append(found.features)
    studies = [order.study for order in done]
    keys = {
        "case_id": [order.case_id for order in done],
        "site": tidy(site),
        "label": "",
        "patient_id": patient_pseudonyms(studies, key_file),
    }
    table = pd.concat([pd.DataFrame(keys), pd.DataFrame(details).fillna(""), pd.DataFrame(features)], axis=1)
    return Measured(table, identities(done).assign(patient_id=keys["patient_id"]), refused, tuple(done), store)
