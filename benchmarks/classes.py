"""Score ten classes: the twelve pairs of Office-Caltech's domains, with three local labels a class.

python -m benchmarks.classes office-caltech.csv.gz
"""

import sys
from dataclasses import replace
from itertools import permutations

import pandas as pd
from sklearn.linear_model import LogisticRegression

from flare_core import read_table
from flare_core.evaluation.assessment import hide_labels
from flare_core.methods.flare.method import FLARE, Flare
from flare_core.methods.problem import pose
from flare_core.progress import silent

METHODS = {"flare": FLARE, "flare, as for two classes": Flare(replace(FLARE.settings, grow_with_classes=False))}


def main(path: str) -> None:
    cohort, results = read_table(path), []
    for source, target in permutations(cohort.site_names, 2):
        pair = cohort.take(cohort.at(source) | cohort.at(target))
        visible, hidden = hide_labels(pair, target, keep_per_class=3, seed=1)
        problem = pose(visible, target, FLARE.scaling)
        known, scored = problem.labels >= 0, problem.features[hidden >= 0]
        regression = LogisticRegression(C=0.002, class_weight="balanced")
        answers = {"rank LR": regression.fit(problem.features[known], problem.labels[known]).predict_proba(scored)}
        for name, method in METHODS.items():
            (classifier,), _ = method.fit(problem, problem.labels[None], seed=1, device="cpu", progress=silent)
            answers[name] = classifier.probabilities(scored)
        results.append({name: (each.argmax(axis=1) == hidden[hidden >= 0]).mean() for name, each in answers.items()})
    print((100 * pd.DataFrame(results).mean()).round(1).to_string())


if __name__ == "__main__":
    main(sys.argv[1])
