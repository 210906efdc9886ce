"""Check the classical methods' code against published figures: Office-Caltech's twelve pairs, with no target labels.

python -m benchmarks.office office-caltech.csv.gz
"""

import sys
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

from flare_core import read_table
from flare_core.methods.classical import coral
from flare_core.methods.classical.learners import Machine, Neighbours
from flare_core.methods.classical.pooled import Pooled
from flare_core.methods.problem import pose
from flare_core.methods.scaling import by_z_score
from flare_core.progress import silent

PUBLISHED = {"1-NN": 31.4, "SVM": 41.1, "CORAL": 48.8}  # as collected in jindongwang/transferlearning
SVM = Pooled(learner=Machine, setting=800, scaling=by_z_score, balanced=False)  # C = 1 on 800 features
AS_PUBLISHED = {
    "1-NN": replace(SVM, learner=Neighbours, setting=0),
    "SVM": SVM,
    "CORAL": replace(coral.METHOD, scaling=by_z_score, balanced=False),
}


def accuracies(path: Path, names: list[str]) -> pd.DataFrame:
    """Return percentages, a row a pair. Each row of counts is divided by its sum, then z-scored by domain."""
    cohort, found = read_table(path), {}
    cohort = replace(cohort, features=cohort.features / cohort.features.sum(axis=1, keepdims=True))
    for source, target in permutations(cohort.site_names, 2):
        pair = cohort.take(cohort.at(source) | cohort.at(target))
        problem, own = pose(pair.without_labels(pair.at(target)), target, by_z_score), {}
        for name in names:
            (classifier,), _ = AS_PUBLISHED[name].fit(
                problem, problem.labels[None], seed=0, device="cpu", progress=silent
            )
            called = classifier.probabilities(problem.features[problem.mine]).argmax(axis=1)
            own[name] = 100 * np.mean(called == pair.labels[problem.mine])
        found[f"{source} to {target}"] = own
    return pd.DataFrame(found).T


if __name__ == "__main__":
    table = accuracies(Path(sys.argv[1]), list(PUBLISHED))
    print(pd.concat([table, pd.DataFrame({"mean": table.mean(), "published": PUBLISHED}).T]).round(1).to_string())
