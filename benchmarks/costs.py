"""Measure each method's `cost`: the processor time of a ten-member fit, where `flare` takes 1.

python -m benchmarks.costs    # on the real COVID-19 table if it is there, or else on synthetic sites of its size
"""

import os
from dataclasses import replace
from pathlib import Path
from time import process_time

import numpy as np

from flare_core import read_table
from flare_core.cohort import UNLABELLED, Cohort
from flare_core.methods.problem import pose
from flare_core.methods.registry import METHODS, find_method
from flare_core.progress import silent
from flare_core.workflows.demo import synthetic_cohort

TABLE = Path(os.environ.get("FLARE_TEST_DATA", "../shared/data"), "tables", "covid-severity.csv")
MEMBERS, LABELLED_SHARE, SHORTENED = 10, 0.3, 100
SYNTHETIC_SITES, FEATURES = {"Liyuan": 167, "partner": 592}, 375


def seconds(cohort: Cohort, name: str) -> float:
    """Return the quicker of two fits. A hundredth of the published schedule is timed, and multiplied."""
    method, factor, times = find_method(name), 1, []
    if name == "flare-paper":
        epochs = method.settings.epochs // SHORTENED
        method, factor = replace(method, settings=replace(method.settings, epochs=epochs)), SHORTENED
    problem = pose(cohort, "Liyuan", method.scaling)
    hidden = problem.mine & (np.random.default_rng(0).random((MEMBERS, len(cohort))) > LABELLED_SHARE)
    for _ in range(2):
        start = process_time()
        method.fit(problem, np.where(hidden, UNLABELLED, problem.labels), seed=0, device="cpu", progress=silent)
        times.append(process_time() - start)
    return factor * min(times)


def main() -> None:
    real = TABLE.exists()
    cohort = read_table(TABLE, positive="severe") if real else synthetic_cohort(SYNTHETIC_SITES, features=FEATURES)
    unit = seconds(cohort, "flare")
    print(f"`flare` takes {unit:.2f} s on {TABLE.name if real else 'synthetic sites'}.\n")
    print("| Method | Cost | In the catalogue |\n| --- | --- | --- |")
    for name, entry in METHODS.items():
        if not entry.needs_images:
            print(f"| `{name}` | {seconds(cohort, name) / unit:.2f} | {entry.cost:g} |", flush=True)


if __name__ == "__main__":
    main()
