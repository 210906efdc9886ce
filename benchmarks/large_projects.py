"""How quickly the pages answer in large synthetic projects: `python -m benchmarks.large_projects [NAME...]`.

Streamlit's test runner reruns each page on the server's side, with no browser and no worker. The scans are records
with made-up measurements: none is read or measured.
"""

import io
import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from streamlit.testing.v1 import AppTest

from flare_core import resources
from flare_core.ct.inventory import FileRef, Inventory, Series, Study
from flare_core.ct.scan import Acquisition
from flare_core.features.catalogue import FEATURE_SET
from flare_core.progress import silent
from flare_core.tables.details import INVOLVEMENT, Detail
from flare_core.ui import audit_job, jobs, label_progress, runs, shell
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workflows.scans.intake import INVENTORY, Intake
from flare_core.workflows.scans.orders import identities, place_orders
from flare_core.workflows.scans.preview import Preview
from flare_core.workflows.scans.store import Measurement
from flare_core.workflows.scans.viewing import keep_for_viewing
from flare_core.workspace import Project, Workspace

MINE, REPEATS, SLICES, EARLIER_LABELS = "Mine", 7, 100, 200
PROJECTS = {
    "paper": {MINE: 2_724, "Partner A": 1_389, "Partner B": 1_245},
    "table": {MINE: 40_000, "Partner A": 5_000, "Partner B": 5_000},
    "scans": {MINE: 5_000, "Partner A": 1_000},
}


def build(name: str) -> Project:
    """Make a project with one reader's labels at my site, and a model."""
    project, cohort = Workspace().create(name), synthetic_cohort(PROJECTS[name])
    mine = np.flatnonzero(cohort.at(MINE))
    if name == "scans":
        cohort.case_ids[mine] = list_scans(Intake(project, MINE), len(mine))
        details = {Detail.FEATURE_SET: FEATURE_SET, Detail.GRADE: "CT-1"}
        cohort = replace(
            cohort,
            feature_names=(INVOLVEMENT, *cohort.feature_names[1:]),
            details={name: np.full(len(cohort), text, object) for name, text in details.items()},
        )
    project.add_sites(cohort.without_labels(mine), origin="synthetic data")
    project.set_my_site(MINE)
    read = mine[:EARLIER_LABELS]
    project.set_labels(MINE, dict(zip(cohort.case_ids[read], cohort.label_names[read], strict=True)))
    adapt_project(project, {"method": "flare", "seed": 0, "device": "cpu"}, silent)
    return project


def list_scans(intake: Intake, count: int) -> list[str]:
    """Leave what searching and measuring so many scans would, and return their case ids."""
    studies = []
    for key in map("{:032}".format, range(count)):
        files = tuple(FileRef(f"/export/{key}/{number}.dcm") for number in range(SLICES))
        series = Series(
            key=key, revision=key, files=files, description="Chest", slices=SLICES, acquisition=Acquisition()
        )
        names = dict.fromkeys(("key", "patient_key", "patient_id", "accession"), key)
        studies.append(Study(**names, date="2020-03-14", series=(series,), proposed=0, reason="The only one."))
    inventory = Inventory(studies=tuple(studies), masks=(), refused=(), ignored=0)
    orders, _ = place_orders(inventory)
    table = identities(orders).assign(measurement=[order.key for order in orders])
    intake.update(scans=tuple(table.assign(patient_id=table["case_id"]).to_dict("records")))
    intake.inventory_file.write_bytes(INVENTORY.dump_json(inventory))
    Image.new("RGB", (600, 200)).save(picture := io.BytesIO(), "JPEG")
    for order in orders:
        intake.store.put(order.key, Measurement({}, {}, picture.getvalue()), Preview(b"none", ""))
    keep_for_viewing(intake, orders, ())
    return table["case_id"].tolist()


def report(what: str, action: Callable[[], AppTest]) -> None:
    """Print the processor time of the first call, and the medians of the processor time and the wait of later ones."""
    times = []
    for _ in range(1 + REPEATS):
        cpu, wall = time.process_time(), time.perf_counter()
        app = action()
        times.append((time.process_time() - cpu, time.perf_counter() - wall))
        if app.exception or app.error:
            sys.exit(f"{what}: {[each.value for each in (*app.exception, *app.error)]}")
    cpu, wall = map(median, zip(*times[1:], strict=True))
    print(f"  {what:<28} first {times[0][0]:5.2f} s   then {cpu:5.3f} s, waiting {wall:5.3f} s", flush=True)


def time_pages(project: Project) -> None:
    """Rerun each page, and use the Label and Results pages."""
    Workspace().open(project.name)
    app = AppTest.from_string("import app; app.main()", default_timeout=600).run()

    def go_to(page: str) -> None:
        app.switch_page(str(resources.PAGES / f"{page}.py"))

    def press(label: str) -> AppTest:
        return next(button for button in app.button if button.label.startswith(label)).click().run()

    def with_section(key: str) -> AppTest:
        app.session_state[key] = True
        return app.run()

    for page in ("cases", "adapt", "audit", "compare", "results"):
        go_to(page)
        report(page.title(), app.run)
    press("Click a case")
    report("Results, next opened case", lambda: press("Next"))
    go_to("label")
    report("Label", app.run)
    report("Label, key to next case", lambda: press("severe"))
    for key in ("all_cases", "agreement", "label_history"):
        report(f"Label, {key.replace('_', ' ')}", lambda key=key: with_section(key))
        app.session_state[key] = False
    if (intake := Intake(project, MINE)).inventory_file.exists():
        intake.update(new_paths=("/export",))
        go_to("cases")
        report("Cases, scans found", app.run)
        intake.update(new_paths=())


def main(names: list[str]) -> None:
    """Build and time the projects."""
    for module in (audit_job, jobs, label_progress, runs, shell):
        module.ensure_worker = lambda lane: None
    with TemporaryDirectory() as os.environ["FLARE_HOME"]:
        for name in names:
            print(f"{name}: {sum(PROJECTS[name].values()):,} cases by 237 features")
            time_pages(build(name))


if __name__ == "__main__":
    main(sys.argv[1:] or list(PROJECTS))
