"""The jobs of the measure lane."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from flare_core.cohort import Texts
from flare_core.ct.phantoms.export import write_phantom_export
from flare_core.ct.search import find_scans
from flare_core.errors import InputError
from flare_core.exchange.pacs.fetching import fetch
from flare_core.files import write_file
from flare_core.progress import Progress, stage
from flare_core.tables.details import Detail
from flare_core.tables.radiomics import radiomics_settings
from flare_core.workflows.pacs.handover import take_over
from flare_core.workflows.pacs.outbox import deliver_site
from flare_core.workflows.removing.scans import erase_returned, without_deleted
from flare_core.workflows.scans.intake import INVENTORY, Intake
from flare_core.workflows.scans.measuring import measure_orders
from flare_core.workflows.scans.orders import Match, place_orders
from flare_core.workflows.scans.pseudonyms import case_id
from flare_core.workflows.scans.viewing import keep_for_viewing
from flare_core.workspace import Meaning, Origin, Project

WITHDRAWN = "Refused when it was last measured."
PHANTOM_SITES = {"Synthetic partner scans": 16, "Synthetic local scans": 12}


def search_site(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """Look through the paths of `arguments["site"]`. Earlier paths that have since gone are passed over."""
    intake = Intake(project, arguments["site"])
    paths = [path for path in intake.record().all_paths if Path(path).exists()]
    inventory = find_scans(paths, progress=stage(progress, 0, 1, "Looking for scans"))
    write_file(intake.inventory_file, INVENTORY.dump_json(without_deleted(intake, inventory)))


def fetch_site(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """Fetch the studies that the site waits for, and look through those that arrive. "pacs" is a handover."""
    intake = Intake(project, arguments["site"])
    fetched = fetch(
        take_over(arguments["pacs"]), intake.record().to_fetch, intake.uploads, progress=stage(progress, 0, 0.9)
    )
    if fetched.folders:
        intake.add(intake.uploads / folder.name for folder in fetched.folders.values())
        intake.update(to_fetch=tuple(fetched.failed))
        search_site(project, arguments, stage(progress, 0.9, 1))
    if fetched.failed:
        total, reasons = len(fetched.failed) + len(fetched.folders), " ".join(dict.fromkeys(fetched.failed.values()))
        raise InputError(f"Of {total:,} picked in the PACS, {len(fetched.failed):,} could not be fetched. {reasons}")


def measure_site(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """Measure what was found, and add or renew the site. With "partner" and "region", also measure as it did."""
    intake, partner = Intake(project, arguments["site"]), arguments.get("partner")
    match = Match(arguments["region"], radiomics_settings(project.cohort(), partner)) if partner else None
    record, inventory = intake.record(), intake.inventory()
    orders, refused = place_orders(inventory, choices=record.choices, match=match)
    found = measure_orders(
        orders, refused, intake.site, intake.store, key_file=project.pseudonyms_key, progress=progress
    )
    rows = found.identities.assign(measurement=[order.key for order in found.orders]).to_dict("records")
    intake.update(scans=tuple({row["case_id"]: row for row in (*record.scans, *rows)}.values()), refused=found.refused)
    withdrawn = set(map(case_id, inventory.studies)) - {order.case_id for order in found.orders}
    keep_for_viewing(intake, found.orders, withdrawn)
    if intake.is_site:
        _withdraw(intake, withdrawn)
    if not found.orders:
        raise InputError("None of the scans could be measured.")
    if intake.is_site:
        project.renew_site(found.cohort())
    else:
        project.add_sites(found.cohort(), origin="CT scans")
    erase_returned(intake)
    intake.update(paths=intake.record().all_paths, new_paths=())


def _withdraw(intake: Intake, refused: set[str]) -> None:
    """A case that is refused now loses its earlier features, and so its grade and prediction. It keeps its label."""
    cohort = intake.project.cohort()
    cases = cohort.take(cohort.at(intake.site) & pd.Index(cohort.case_ids).isin(refused))
    if len(cases):
        details: dict[str, Texts] = {
            Detail.FEATURE_SET: cases.detail(Detail.FEATURE_SET),
            Detail.FLAGS: np.full(len(cases), WITHDRAWN, object),
        }
        blank = replace(cases, features=np.full_like(cases.features, np.nan), details=details, set_aside={}, notes=())
        intake.project.renew_site(blank)


def phantom_sites(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """Fill a project with two sites of synthetic DICOM, by the same route as a hospital's."""
    for seed, (site, count) in enumerate(PHANTOM_SITES.items()):
        step = stage(progress, seed / len(PHANTOM_SITES), (seed + 1) / len(PHANTOM_SITES))
        folder = project.scan_folder(site) / "phantoms"
        cases = write_phantom_export(folder, count=count, seed=seed, progress=stage(step, 0, 0.4, "Making phantoms"))
        intake = Intake.begin(project, site, str(folder))
        search_site(project, {"site": site}, stage(step, 0.4, 0.45))
        measure_site(project, {"site": site}, stage(step, 0.45, 1))
        labels = {case.patient_id: case.label for case in cases}
        by_case = {row["case_id"]: labels[row["hospital_id"]] for row in intake.record().scans}
        project.set_labels(site, by_case, origin=Origin.IMPORTED, who="synthetic")
        project.set_meaning(site, Meaning.CLINICAL_STATUS)
    project.set_my_site(site)
    project.hide_labels(site, keep_per_class=2, seed=0)


def run_step(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """Run `arguments["step"]`. The steps are one kind of job, since a project takes one at a time."""
    steps = {"search": search_site, "measure": measure_site, "phantoms": phantom_sites}
    (steps | {"fetch": fetch_site, "deliver": deliver_site})[arguments["step"]](project, arguments, progress)
