"""Score the classical methods, or every setting that was tried for them, on the nine development tasks.

python -m benchmarks.classical FOLDER_OF_TABLES [--search] [--draws 10] [--first-seed 0] [--methods lr coral]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy import PEER, rank_regression
from benchmarks.tasks import draws
from flare_core.cohort import UNLABELLED, Cohort, Floats, Mask
from flare_core.methods.classical.combat import combat
from flare_core.methods.classical.coral import coral
from flare_core.methods.classical.subspace_alignment import subspaces
from flare_core.methods.classical.target_only import TargetOnly
from flare_core.methods.method import Method
from flare_core.methods.problem import pose
from flare_core.methods.registry import METHODS, find_method
from flare_core.methods.scaling import Joint, by_rank
from flare_core.progress import silent

CLASSICAL = [name for name, entry in METHODS.items() if entry.place.startswith("classical.")]
GRIDS = {"lr": (0.003, 0.03, 0.3, 3), "svm": (0.01, 0.1, 1, 10), "gnb": (0.01, 0.1, 1, 10), "knn": (0, 1, 2, 4)}
PROTOCOLS = {"5 a class": lambda size: 5, "30%": lambda size: round(0.3 * size)}


def tried(name: str) -> Iterator[tuple[str, Method]]:
    """Yield a method with one thing changed at a time."""
    method = find_method(name)
    if isinstance(method, TargetOnly):
        yield from ((f"{each}", replace(method, settings=(each,))) for each in GRIDS[name.split("-")[0]])
        return
    yield from ((f"ridge {each}", replace(method, setting=each)) for each in (0.3, 1, 3, 10))
    yield "unweighted", replace(method, balanced=False, setting=0.03)
    for each in (0.1, 0.5, 0.9) if name == "coral" else ():
        yield f"shrinkage {each}", replace(method, align=partial(coral, shrinkage=each))
    for each in (5, 15, 40, 100) if name == "subspace-alignment" else ():
        yield f"{each} axes", replace(method, align=partial(subspaces, axes=each))
    for each in (2, 3, 100) if name == "combat" else ():
        yield f"limit {each}", replace(method, scaling=Joint(partial(combat, limit=each)))


def answers(
    cohort: Cohort, target: str, methods: dict[str, Method], seed: int
) -> Iterator[tuple[str, str, Mask, Floats]]:
    """Yield the protocol, the method, and the truth and probability of each hidden case."""
    posed, rng = cache(partial(pose, cohort, target)), np.random.default_rng(seed)
    problem = posed(by_rank)
    hidden = np.zeros((len(PROTOCOLS), len(cohort)), dtype=bool)
    for own, kept in zip(hidden, PROTOCOLS.values(), strict=True):
        for label in (0, 1):
            rows = rng.permutation(np.flatnonzero(problem.mine & (cohort.labels == label)))
            own[rows[kept(len(rows)) :]] = True
    labels = np.where(hidden, UNLABELLED, problem.labels)
    for protocol, own in zip(PROTOCOLS, hidden, strict=True):
        peer = rank_regression(cohort.without_labels(own), target)[own[cohort.at(target)]]
        yield protocol, PEER, cohort.labels[own] == 1, peer
    for name, method in methods.items():
        blind = replace(posed(method.scaling), labels=np.where(problem.mine, UNLABELLED, problem.labels))
        classifiers, _ = method.fit(blind, labels, seed=seed, device="cpu", progress=silent)
        for protocol, own, classifier in zip(PROTOCOLS, hidden, classifiers, strict=True):
            yield protocol, name, cohort.labels[own] == 1, classifier.probabilities(blind.features[own])[:, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--search", action="store_true")
    parser.add_argument("--draws", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--methods", nargs="+", default=CLASSICAL, help="flare, or any other, may be added")
    options = parser.parse_args()
    methods = {name: find_method(name) for name in options.methods}
    if options.search:
        methods |= {f"{name}: {change}": each for name in options.methods for change, each in tried(name)}
    results = []
    for task, seed, cohort in draws(options.folder, range(options.first_seed, options.first_seed + options.draws)):
        for protocol, name, truth, probability in answers(cohort, task.target, methods, seed):
            called = probability >= 0.5
            scores = {
                "G-mean": 100 * np.sqrt(called[truth].mean() * (~called[~truth]).mean()),
                "AUC": 100 * roc_auc_score(truth, probability),
                "Brier": 50 * (np.square(1 - probability[truth]).mean() + np.square(probability[~truth]).mean()),
            }
            results.append({"protocol": protocol, "method": name} | scores)
    print(pd.DataFrame(results).pivot_table(index="method", columns="protocol").round(1).to_string())


if __name__ == "__main__":
    main()
