"""How long packing, loading and the site report take, on synthetic sites: `python -m benchmarks.sharing`."""

import os
from collections.abc import Callable
from tempfile import TemporaryDirectory
from time import process_time
from typing import TypeVar

from flare_core import pack, read_table
from flare_core.progress import silent
from flare_core.ui.report_site import site_report
from flare_core.ui.runs import RunView
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.auditing import audit_run
from flare_core.workflows.demo import open_demo, synthetic_cohort
from flare_core.workflows.outcomes import Outcome

T = TypeVar("T")


def timed(what: str, work: Callable[[], T]) -> T:
    start = process_time()
    result = work()
    print(f"{what}: {process_time() - start:.2f} s of CPU time")
    return result


def packages(cases: int) -> None:
    cohort = synthetic_cohort({"Synthetic": cases})
    content = timed(f"Packing {cases:,} cases", lambda: pack(cohort).content)
    timed(f"Loading its {len(content) / 1e6:.1f} MB", lambda: read_table(("a.flaresite", content)))


def report() -> None:
    project = open_demo()
    adapt_project(project, {"method": "flare", "seed": 0, "device": "cpu"}, silent)
    (run,) = project.runs.all()
    audit_run(project, {"run": run.id}, silent)
    view = RunView(project, project.snapshot(), run, Outcome.load(project, run.id))
    print(f"{len(timed('The site report of the demo', lambda: site_report(view, view.outcome.card))) / 1e6:.1f} MB")


if __name__ == "__main__":
    with TemporaryDirectory() as os.environ["FLARE_HOME"]:
        packages(5_358)
        packages(50_000)
        report()
