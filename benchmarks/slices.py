"""Accuracy on the two public sets of CT slices. docs/slices.md says where they come from.

python -m benchmarks.slices FOLDER [--study accuracy encoders paper sweep whole speed] [--first-seed N] [--draws N]

FOLDER holds covid-ct.zip and sars-cov-2-ct.zip. Every method sees the same draws, and no patient is on both sides.
"""

import argparse
import zipfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression

from flare_core import adapt, assess, read_images
from flare_core.cohort import UNLABELLED, Floats, Ints, Mask
from flare_core.device import mixed_precision
from flare_core.evaluation.assessment import hide_labels
from flare_core.methods.danet.feeds import read_squares
from flare_core.methods.danet.method import DANET, WHOLE
from flare_core.methods.method import Method, inputs
from flare_core.methods.problem import pose
from flare_core.methods.registry import find_method
from flare_core.progress import Progress, Update, silent
from flare_core.slices.encoder import load_encoder
from flare_core.slices.weights import DEFAULT_ENCODER, OFFERED_ENCODERS, Weights

SETS = SMALL, LARGE = "covid-ct", "sars-cov-2-ct"
SHOTS = (3, 5, 10)
SWEEP = (0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.5, 1.0)
BASELINE = "LR on B3's last layer"


class Bench:
    """The two sets, and seeded draws of labels from them."""

    def __init__(self, folder: Path, encoder: str, seeds: range) -> None:
        start = perf_counter()
        self.cohort = read_images({name: folder / f"{name}.zip" for name in SETS}, encoder=encoder)
        self.reading_s = perf_counter() - start
        self.folder, self.seeds, splits = folder, seeds, {}
        for name in SETS:
            with zipfile.ZipFile(folder / f"{name}.zip") as archive:
                (listed,) = (member for member in archive.namelist() if member.endswith("labels.csv"))
                splits |= {(name, row.file): row.split for row in pd.read_csv(archive.open(listed)).itertuples()}
        self.splits = np.array([splits[case] for case in zip(self.cohort.sites, self.cohort.case_ids, strict=True)])
        self.last_layer = cache(self._last_layer)

    def draws(self, mine: Mask, labels_a_class: int) -> list[tuple[Ints, Mask]]:
        """Return each draw's labelled rows, of a patient each, and its test cases."""
        cohort, found = self.cohort, []
        for seed in self.seeds:
            rows = np.random.default_rng([seed, labels_a_class]).permutation(np.flatnonzero(mine))
            cases = pd.DataFrame({"label": cohort.labels[rows], "patient": cohort.patients[rows]}, rows)
            drawn = cases.drop_duplicates("patient").groupby("label").head(labels_a_class)
            found.append((drawn.index.to_numpy(), mine & ~pd.Index(cohort.patients).isin(drawn["patient"])))
        return found

    def score(self, method: Method | None, mine: Mask, labels_a_class: int, progress: Progress = silent) -> Floats:
        """Return the accuracy of each draw, in percent. Without a method, that of the baseline."""
        truth, draws = self.cohort.labels, self.draws(mine, labels_a_class)
        if method is None:
            x = self.last_layer()
            fits = (LogisticRegression(max_iter=1000).fit(x[rows], truth[rows]) for rows, _ in draws)
            return 100 * np.array([fit.score(x[test], truth[test]) for fit, (_, test) in zip(fits, draws, strict=True)])
        target = self.cohort.sites[mine][0]
        kept = mine | ~self.cohort.at(target)
        problem = pose(self.cohort.without_labels(mine).take(kept), target, method.scaling)
        found = []
        labels = np.tile(np.where(mine, UNLABELLED, truth), (len(draws), 1))
        for own, (rows, _) in zip(labels, draws, strict=True):
            own[rows] = truth[rows]
        members, _ = method.fit(problem, labels[:, kept], seed=self.seeds[0], device="cpu", progress=progress)
        for member, (_, test) in zip(members, draws, strict=True):
            called = member.probabilities(inputs(member, problem.features, problem.images)[test[kept]]).argmax(axis=1)
            found.append(100 * np.mean(called == truth[test]))
        return np.array(found)

    def _last_layer(self) -> Floats:
        encoder = load_encoder(Weights.find(DEFAULT_ENCODER)).folded()
        with torch.inference_mode(), mixed_precision(torch.device("cpu")):
            return torch.cat(
                [encoder(part) for part in torch.from_numpy(read_squares(self.cohort.images)).split(4)]
            ).numpy()


def danet(**changes: float) -> Method:
    return replace(DANET, settings=replace(DANET.settings, **changes))


def show(title: str, cells: list[Floats], against: list[Floats] | None = None) -> None:
    means = " | ".join(f"{cell.mean():.1f}" for cell in cells)
    gain = ""
    if against:
        gains = np.subtract(cells, against)
        gain = f" {gains.mean():+.1f} ± {np.sqrt(gains.var(axis=1, ddof=1).sum() / gains.shape[1]) / len(gains):.1f} |"
    print(f"| {title} | {means} | {np.mean(cells):.1f} |{gain}", flush=True)


def accuracy(bench: Bench, names: list[str]) -> None:
    """Both directions, with K labels a class in all."""
    settings = [(bench.cohort.at(target), shots) for target in SETS for shots in SHOTS]
    baseline = [bench.score(None, *setting) for setting in settings]
    show(BASELINE, baseline)
    for name in names:
        show(name, [bench.score(find_method(name), *setting) for setting in settings], baseline)


def encoders(bench: Bench, names: list[str]) -> None:
    """The same settings with the other encoders."""
    settings = [(bench.cohort.at(target), shots) for target in SETS for shots in SHOTS]
    baseline = [bench.score(None, *setting) for setting in settings]
    for encoder in OFFERED_ENCODERS.keys() - {DEFAULT_ENCODER}:
        other = Bench(bench.folder, encoder, bench.seeds)
        for name in (names[0], "flare"):
            cells = [other.score(find_method(name), *setting) for setting in settings]
            show(f"{name}, {OFFERED_ENCODERS[encoder]}", cells, baseline)


def paper(bench: Bench, names: list[str]) -> None:
    """The paper's scenarios. DANet trains on K labels a class and validates on K more; the others train on all 2K."""
    small = bench.cohort.at(SMALL)
    targets = (small & (bench.splits == "train"), small & (bench.splits == "test"), small, bench.cohort.at(LARGE))
    settings = [(mine, 2 * shots) for mine in targets for shots in SHOTS]
    baseline = [bench.score(None, *setting) for setting in settings]
    show(BASELINE, baseline)
    show("danet", [bench.score(danet(shots=budget // 2), mine, budget) for mine, budget in settings], baseline)
    show(names[0], [bench.score(find_method(names[0]), *setting) for setting in settings], baseline)


def sweep(bench: Bench, names: list[str]) -> None:
    """Lambda and the temperature, in the paper's first scenario with K = 3."""
    mine = bench.cohort.at(SMALL) & (bench.splits == "train")
    for name in ("entropy_weight", "temperature"):
        show(name, [bench.score(danet(shots=3, **{name: value}), mine, 6) for value in SWEEP])


def whole(bench: Bench, names: list[str]) -> None:
    """Train all of the encoder with K = 3, printing the losses, beside the frozen one on the same draws."""

    def report(update: Update) -> None:
        if update.losses:
            print(f"{update.fraction:.0%} {perf_counter() - start:.0f} s", update.losses, flush=True)

    mine, start = bench.cohort.at(SMALL), perf_counter()
    show("danet, frozen", [bench.score(danet(shots=3), mine, 6)])
    show(names[0], [bench.score(find_method(names[0]), mine, 6)])
    show("danet, whole", [bench.score(replace(WHOLE, settings=replace(WHOLE.settings, shots=3)), mine, 6, report)])


def speed(bench: Bench, names: list[str]) -> None:
    """Reading both sets, which encodes them if FLARE_HOME is empty; then adapting with five labels a class."""
    print(f"| Reading {len(bench.cohort):,} slices | {bench.reading_s:.1f} |")
    for target in SETS:
        cohort, hidden = hide_labels(bench.cohort, target, keep_per_class=5)
        for name in names[:2]:
            for work in (adapt, partial(assess, hidden_labels=hidden)):
                start = perf_counter()
                work(cohort, target=target, method=name, device="cpu")
                scored = "" if work is adapt else ", with scores"
                print(f"| `{name}` for {target}{scored} | {perf_counter() - start:.1f} |")


def main() -> None:
    studies = {study.__name__: study for study in (accuracy, encoders, paper, sweep, whole, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--study", nargs="+", choices=studies, default=["accuracy"])
    parser.add_argument("--methods", nargs="+", default=["spreading", "danet", "flare", "lr", "source-only"])
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=10)
    given = parser.parse_args()
    bench = Bench(given.folder, DEFAULT_ENCODER, range(given.first_seed, given.first_seed + given.draws))
    for study in given.study:
        studies[study](bench, given.methods)


if __name__ == "__main__":
    main()
