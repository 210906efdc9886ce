"""Time adapting and predicting on synthetic sites, and the published schedule beside its plain eager reference.

python -m benchmarks.speed [--full]    # --full: all 300 epochs, and 50,000 cases of 2,000 features
"""

import argparse
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median
from time import perf_counter
from unittest.mock import patch

import numpy as np
import torch

import flare_core
from benchmarks import reference
from flare_core.cohort import Cohort, Floats, Ints
from flare_core.device import has_bfloat16
from flare_core.evaluation.assessment import hide_labels
from flare_core.methods.flare import method
from flare_core.scoring.metrics import area_under_roc
from flare_core.workflows.demo import synthetic_cohort

CASES, SOURCE_SHARE = 3_969, 1_245 / 3_969  # the paper's
SHORT_EPOCHS = 60
GROWTH = {"cases": (200, 2_000, 5_000, 50_000), "features": (13, 130, 200, 2_000), "sources": (1, 10, 16)}


def sites(cases: int = CASES, features: int = 237, sources: int = 1) -> tuple[Cohort, Ints]:
    theirs = round(cases * SOURCE_SHARE)
    sizes = {"mine": cases - theirs} | {f"partner {index}": theirs // sources for index in range(sources)}
    return hide_labels(synthetic_cohort(sizes, features=features, seed=1), "mine", keep_per_class=5)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return median(times)


def row(name: str, took: float, note: str = "") -> None:
    print(f"| {name} | {took:.2f} | {note} |", flush=True)


def adapt(cohort: Cohort, name: str = "flare") -> flare_core.Model:
    return flare_core.adapt(cohort, target="mine", method=name, device="cpu")


def assess(cohort: Cohort, hidden: Ints | None = None) -> None:
    flare_core.assess(cohort, target="mine", hidden_labels=hidden, device="cpu")


def auc(cohort: Cohort, hidden: Ints, probability: Floats) -> str:
    truth = hidden[cohort.at("mine")]
    return f"AUC {area_under_roc(truth[truth >= 0] == 1, probability[truth >= 0]).value:.2f}"


def default_preset(cohort: Cohort, hidden: Ints) -> None:
    row("`flare`, first call", seconds(partial(adapt, cohort)))
    model, new = adapt(cohort), sites(10_010)[0]
    row(
        "`flare`",
        seconds(partial(adapt, cohort), 5),
        auc(cohort, hidden, model.predict(cohort)["probability"].to_numpy()),
    )
    row("With both rivals, scored on hidden labels", seconds(partial(assess, cohort, hidden), 5))
    row("With both rivals, cross-validated", seconds(partial(assess, cohort), 5))
    row("Predicting 10,000 cases", seconds(partial(model.probabilities, new.take(np.arange(10_000))), 5))


def published_schedule(cohort: Cohort, hidden: Ints, epochs: int, repeats: int) -> None:
    """Time the same number of steps each way, in turns. Ours also scales, calibrates and builds the whole model."""

    def ours(epochs: int, bfloat16: bool) -> Floats:
        shortened = replace(method.FLARE_PAPER, settings=replace(method.FLARE_PAPER.settings, epochs=epochs))
        with (
            patch.object(method, "FLARE_PAPER", shortened),
            patch("flare_core.device.has_bfloat16", lambda _: bfloat16),
        ):
            return adapt(cohort, "flare-paper").predict(cohort)["probability"].to_numpy()

    def theirs(epochs: int) -> Floats:
        with patch.object(reference, "EPOCHS", epochs):
            return reference.published_flare(cohort, "mine")

    ways = {
        "The published schedule in plain eager PyTorch": theirs,
        "`flare-paper` in float32": partial(ours, bfloat16=False),
    }
    if has_bfloat16(torch.device("cpu")):
        ways["`flare-paper`, as this CPU runs it, with bfloat16"] = partial(ours, bfloat16=True)
    times, answers = {name: [] for name in ways}, {}
    for way in ways.values():
        way(1)
    for name, way in list(ways.items()) * repeats:
        start = perf_counter()
        answers[name] = way(epochs)
        times[name].append(perf_counter() - start)
    yardstick = median(next(iter(times.values())))
    for name, own in times.items():
        note = f"{yardstick / median(own):.1f} times as fast; {auc(cohort, hidden, answers[name])}"
        row(f"{name}, {epochs} epochs", median(own), note)


def growth() -> None:
    for what, sizes in GROWTH.items():
        times = {}
        for size in sizes:
            times[size] = seconds(partial(assess, *sites(**{what: size})))
            tenth = times.get(size / 10)
            note = f"{times[size] / tenth:.1f} times as long as a tenth of them" if tenth else ""
            row(f"With both rivals, {what}: {size:,}", times[size], note)


def largest() -> None:
    cohort, hidden = sites(50_000, 2_000)
    took = seconds(partial(assess, cohort, hidden))
    tracemalloc.start()
    assess(cohort, hidden)
    peak_gb, table_gb = tracemalloc.get_traced_memory()[1] / 1e9, cohort.features.nbytes / 1e9
    note = f"NumPy's arrays peak at {peak_gb:.1f} GB, beside a table of {table_gb:.1f} GB"
    tracemalloc.stop()
    row("With both rivals, 50,000 cases of 2,000 features", took, note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--full", action="store_true")
    full, paper_size = parser.parse_args().full, sites()
    print("| Work | Seconds | Note |\n| --- | --- | --- |")
    default_preset(*paper_size)
    published_schedule(*paper_size, epochs=reference.EPOCHS if full else SHORT_EPOCHS, repeats=1 if full else 3)
    growth()
    if full:
        largest()


if __name__ == "__main__":
    main()
