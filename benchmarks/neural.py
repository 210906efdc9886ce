"""Score neural methods, or FLARE's variants, on the nine development tasks. Ten draws are ten members of one fit.

python -m benchmarks.neural FOLDER_OF_TABLES [--methods dan mme] [--variants] [--rates 1e-3 2e-3] [--weights 0.1 1]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score, roc_auc_score

from benchmarks.tasks import draws
from flare_core.cohort import UNLABELLED, Cohort, Ints
from flare_core.methods.flare.method import FLARE, Neural
from flare_core.methods.method import Method
from flare_core.methods.problem import Problem, pose
from flare_core.methods.registry import METHODS, find_method
from flare_core.methods.variants import ABLATIONS, STRATEGIES, vary
from flare_core.progress import silent

DRAWS = 10
PROTOCOLS = {"5 a class": lambda _: 5, "30%": lambda cases: round(0.3 * cases)}


def labellings(problem: Problem, protocol: str, seed: int) -> Ints:
    """Return a row of labels for each draw."""
    rng, labels = np.random.default_rng(seed), np.tile(problem.labels, (DRAWS, 1))
    for own, label in product(labels, range(problem.classes)):
        rows = rng.permutation(np.flatnonzero(problem.mine & (problem.labels == label)))
        own[rows[PROTOCOLS[protocol](len(rows)) :]] = UNLABELLED
    return labels


def measure(method: Method, tasks: list[tuple[str, int, Cohort]]) -> pd.Series:
    """Return the mean G-mean and AUC under each protocol, and the mean seconds of a fit."""
    found = []
    for (number, (target, seed, cohort)), protocol in product(enumerate(tasks), PROTOCOLS):
        problem = pose(cohort, target, method.scaling)
        labels, start = labellings(problem, protocol, seed + number), process_time()
        blind = replace(problem, labels=np.where(problem.mine, UNLABELLED, problem.labels))
        classifiers, _ = method.fit(blind, labels, seed=seed + number, device="cpu", progress=silent)
        found.append({"Seconds": process_time() - start})
        for classifier, own in zip(classifiers, labels, strict=True):
            test = problem.mine & (own != problem.labels)
            truth, probability = problem.labels[test], classifier.probabilities(problem.features[test])[:, 1]
            g_mean = recall_score(truth, probability >= 0.5, average=None).prod() ** 0.5
            found.append(
                {f"G-mean, {protocol}": 100 * g_mean, f"AUC, {protocol}": 100 * roc_auc_score(truth, probability)}
            )
    return pd.DataFrame(found).mean()


def candidates(options: argparse.Namespace) -> Iterator[tuple[str, Method]]:
    if options.variants is not None:
        changes = STRATEGIES | {title: each for table in ABLATIONS.values() for title, each in table.items() if each}
        yield from ((title, vary(FLARE, changes[title])) for title in options.variants or changes)
        return
    for name in options.methods or ["flare", *(name for name in METHODS if METHODS[name].place.startswith("neural"))]:
        method = find_method(name)
        assert isinstance(method, Neural)
        own = method.settings
        for rate, weight, scale in product(
            options.rates or [own.rate], options.weights or [own.own_weight], options.scales or [own.cosine_scale]
        ):
            rates = {"rate": rate, "extractor_rate": rate, "classifier_rate": rate}
            settings = replace(own, own_weight=weight, cosine_scale=scale, **rates)
            yield f"{name}, rate {rate:g}, weight {weight:g}, scale {scale}", replace(method, settings=settings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--methods", nargs="+")
    parser.add_argument("--variants", nargs="*", help="titles of rows; all if none is given")
    parser.add_argument("--rates", nargs="+", type=float)
    parser.add_argument("--weights", nargs="+", type=float)
    parser.add_argument("--scales", nargs="+", type=float, help="of a classifier by cosine similarity")
    parser.add_argument("--seed", type=int, default=6_000)
    options = parser.parse_args()
    tasks = [(task.target, *rest) for task, *rest in draws(options.folder, range(options.seed, options.seed + 1))]
    for title, method in candidates(options):
        print(
            f"{title:<45}",
            *(f"{name}: {value:.2f}" for name, value in measure(method, tasks).items()),
            sep="  ",
            flush=True,
        )


if __name__ == "__main__":
    main()
