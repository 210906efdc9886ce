"""How long the Audit job takes in a warm worker, on synthetic sites: `python -m benchmarks.audit`."""

import os
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from flare_core.progress import silent
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.auditing import audit_run, warm_up
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workspace import Workspace

SITES, VISIBLE_PER_CLASS = ("Mine", "Partner A", "Partner B"), 40
SIZES = (((2_724, 1_389, 1_245), 237), ((40_000, 5_000, 5_000), 237), ((1_500, 800, 700), 2_000))


def report(cases: tuple[int, ...], features: int) -> None:
    project = Workspace().create(f"{sum(cases)} cases")
    project.add_sites(synthetic_cohort(dict(zip(SITES, cases, strict=True)), features=features), origin="synthetic")
    project.hide_labels(SITES[0], VISIBLE_PER_CLASS, seed=0)
    project.set_my_site(SITES[0])
    adapt_project(project, {"method": "flare", "seed": 0, "device": "cpu"}, silent)
    wall, cpu = perf_counter(), process_time()
    audit_run(project, {"run": project.runs.latest().id}, silent)
    print(f"| {sum(cases):,} x {features:,} | {perf_counter() - wall:.1f} | {process_time() - cpu:.1f} |")


if __name__ == "__main__":
    warm_up().result()
    print("| Cases x features | All 13 pictures, s | CPU time, s |\n| --- | --- | --- |")
    with TemporaryDirectory() as os.environ["FLARE_HOME"]:
        for size in SIZES:
            report(*size)
