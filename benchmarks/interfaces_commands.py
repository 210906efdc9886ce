"""How long the command line and Python take on synthetic inputs: `python -m benchmarks.interfaces_commands [--full]`.

A command runs in a new process and an empty workspace. Python makes an input's calls in turn in one new process, each
twice: the first pays for the imports that it adds. Memory is the peak of the largest process, for Python so far.
Growth is the time over that of a tenth of the input: of the command, and of the second call (for images, the first).
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import SimpleITK as sitk
from PIL import Image
from pyarrow import Table
from pyarrow.csv import write_csv

from benchmarks.interfaces import FLARE, Goal, compile_as_installed, header, row
from benchmarks.viewer import write_synthetic
from flare_core.ct.phantoms.anatomy import chest_phantom
from flare_core.ct.phantoms.dicom import ct_slices
from flare_core.ct.scan import Acquisition
from flare_core.evaluation.assessment import hide_labels
from flare_core.workflows.demo import synthetic_cohort

HELP, GROWTH = Goal(0.5, 0.2), Goal(12)
TABLES = ((200, 13, 1), (500, 200, 2), (5_000, 200, 2))
FULL_TABLES = ((50_000, 200, 2), (5_000, 2_000, 2), (5_000, 200, 16))
STUDY_SLICES, PICTURE_PX = 100, 350
LAUNCH = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(json.dumps([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6]))
"""
"""A process inherits its parent's peak memory, so a small one stands between."""
CALLS = """
import json, os, resource, sys, time, flare_core
figures = []
for call in sys.argv[1:]:
    seconds = []
    for home in ("first", "second"):
        os.environ["FLARE_HOME"] = home
        start = time.perf_counter()
        exec(call)
        seconds.append(time.perf_counter() - start)
    figures.append([*seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6])
open("figures.json", "w").write(json.dumps(figures))
"""


@dataclass(frozen=True)
class Job:
    """A feature through each of its interfaces. Its inputs are in the current folder."""

    name: str
    call: str
    command: str = ""


TABLE_JOBS = (
    Job("read", "cohort = flare_core.read_table('in.csv')"),
    Job("suggest", "flare_core.suggest(cohort, target='mine')", "suggest in.csv --target mine"),
    Job(
        "adapt, with scores",
        "model = flare_core.assess(cohort, target='mine').model",
        "adapt in.csv --target mine --out out.csv --save model.flare",
    ),
    Job("predict", "model.predict(cohort)", "predict model.flare in.csv --out new.csv"),
    Job("pack", "flare_core.pack(cohort)", "pack in.csv --out out.flaresite"),
)
MEASURE = Job("measure", "flare_core.measure('in', site='mine')", "measure in --site mine --out out.csv")
SEARCH = Job("search", "from flare_core.ct.search import find_scans; assert find_scans(['in']).studies")
ENCODE = "flare_core.read_images({'mine': 'in'})"
IMAGE_JOBS = (Job("read, and again from the cache", f"os.environ['FLARE_HOME'] = 'kept'; {ENCODE}"),)


def launch(folder: Path, *arguments: str) -> tuple[float, float]:
    """Run Python, and return its seconds and peak GB."""
    command = [sys.executable, "-S", "-c", LAUNCH, sys.executable, *arguments]
    env = os.environ | {"FLARE_HOME": str(folder / "home")}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


@dataclass
class Timings:
    """Prints a row for each job on each input, and remembers it for the input ten times as large."""

    earlier: dict[tuple[str, tuple[int, ...]], tuple[float | None, float]] = field(default_factory=dict)

    def add(self, folder: Path, title: str, size: tuple[int, ...], jobs: tuple[Job, ...]) -> None:
        _, peak_gb = launch(folder, "-c", CALLS, *(job.call for job in jobs))
        figures = json.loads((folder / "figures.json").read_text())
        figures[-1][-1] = peak_gb  # A scan is measured in a child, whose peak is known only once it has ended.
        for job, (first, second, gb) in zip(jobs, figures, strict=True):
            command, command_gb = launch(folder, *FLARE, *job.command.split()) if job.command else ("", "")
            self.earlier[job.name, size] = now = (command, first if jobs is IMAGE_JOBS else second)
            tenths = ((*size[:axis], size[axis] / 10, *size[axis + 1 :]) for axis in range(len(size)))
            before = next(filter(None, (self.earlier.get((job.name, tenth)) for tenth in tenths)), None)
            growth = [new / old for new, old in zip(now, before, strict=True) if new] if before else []
            said = ", ".join(f"{factor:.1f}" for factor in growth)
            meets = GROWTH.cells(max(growth))[-1] if growth else ""
            row(title.format(*size), job.name, command, command_gb, first, second, gb, said, meets)


def write_table(folder: Path, cases: int, features: int, sources: int) -> None:
    """Half the cases are at my site, with five labels a class."""
    sizes = {"mine": cases // 2} | {f"partner {index}": cases // 2 // sources for index in range(sources)}
    cohort, _ = hide_labels(synthetic_cohort(sizes, features=features, seed=7), "mine", keep_per_class=5)
    front = pd.DataFrame({"case_id": cohort.case_ids, "site": cohort.sites, "label": cohort.label_names})
    table = front.join(pd.DataFrame(cohort.features, columns=cohort.feature_names))
    write_csv(Table.from_pandas(table), folder / "in.csv")


def write_export(folder: Path, files: int) -> None:
    """Only headers are read, so the slices are tiny."""
    image = sitk.Image(128, 128, STUDY_SLICES, sitk.sitkInt16)
    image.SetSpacing((2.5, 2.5, 3))
    for name in map(str, range(files // STUDY_SLICES)):
        (study := folder / "in" / name).mkdir(parents=True)
        for one in ct_slices(image, Acquisition(scanner="Phantom"), patient_id=name, accession=name, identity=name):
            one.save_as(study / f"{one.InstanceNumber}.dcm", enforce_file_format=True)


def write_pictures(folder: Path, count: int) -> None:
    """A phantom's slices in a lung window. Each has noise of its own, or the cache would know it."""
    random, volume = np.random.default_rng(count), sitk.GetArrayFromImage(chest_phantom(0, involvement=0.4).image)
    (folder / "in").mkdir()
    for number in range(count):
        hu = volume[number % len(volume)] + random.normal(0, 20, volume.shape[1:])
        grey = np.interp(hu, (-1350, 150), (0, 255)).astype(np.uint8)
        Image.fromarray(grey).resize((PICTURE_PX, PICTURE_PX)).save(folder / "in" / f"{number}.png", compress_level=1)


def write_scan(folder: Path, slices: int) -> None:
    write_synthetic(folder / "in", (512, 512, slices), count=1)


def inputs(full: bool) -> Iterator[tuple]:
    """Yield each input's kind, title, size, writer and jobs."""
    for size in TABLES + FULL_TABLES * full:
        yield "tables", "{:,} cases, {:,} features, {} sources", size, write_table, TABLE_JOBS
    for slices in (120, 40, 1_200) if full else (40, 400):
        yield "scans", "A scan of {:,} slices", (slices,), write_scan, (MEASURE,)
    for files in (5_000, 50_000) if full else (500, 5_000):
        yield "export", "An export of {:,} files", (files,), write_export, (SEARCH,)
    for count in (1_000, 10_000) if full else (100, 1_000):
        yield "images", "{:,} slice images", (count,), write_pictures, IMAGE_JOBS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help="tables, scans, export, images")
    parser.add_argument("--full", action="store_true", help="with the largest inputs")
    options, timings = parser.parse_args(), Timings()
    compile_as_installed()
    header("What", "Must (s)", "Aim (s)", "First (s)", "Later (s)", "Peak (GB)", "Meets")
    seconds, gb = zip(*(launch(Path.cwd(), *FLARE, "--help") for _ in range(6)), strict=True)
    must, aim, meets = HELP.cells(max(seconds[0], median(seconds[1:])))
    row("`flare --help`", must, aim, seconds[0], median(seconds[1:]), max(gb), meets)
    python = ("Python, first (s)", "Python, second (s)", "Peak (GB)")
    header("Input", "What", "Command (s)", "Peak (GB)", *python, f"Growth (must: {GROWTH.must})", "Meets")
    for kind, title, size, write, jobs in inputs(options.full):
        if kind in (options.kinds or [kind]):
            with TemporaryDirectory() as folder:
                write(Path(folder), *size)
                timings.add(Path(folder), title, size, jobs)


if __name__ == "__main__":
    main()
