"""Score methods beside a logistic regression on ranks, on the hidden labels of nine tasks.

python -m benchmarks.accuracy FOLDER_OF_TABLES [--draws 20] [--labels 5] [--methods flare flare-paper]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

import flare_core
from benchmarks.tasks import draws
from flare_core.cohort import Cohort, Floats
from flare_core.evaluation.assessment import hide_labels
from flare_core.scoring.metrics import score

PEER = "rank LR"


def rank_regression(cohort: Cohort, target: str) -> Floats:
    """Turn ranks into normal scores, at the target and at the sources together, and fit a strongly damped model."""
    mine = cohort.at(target)
    table = pd.DataFrame(cohort.features)
    sides = table.fillna(table.groupby(mine).transform("median")).fillna(0).groupby(mine)
    scores = norm.ppf((sides.rank() - 0.5) / sides.transform("count"))
    regression = LogisticRegression(C=0.002 if scores.shape[1] > 100 else 0.01, class_weight="balanced")
    return regression.fit(scores[cohort.labelled], cohort.labels[cohort.labelled]).predict_proba(scores[mine])[:, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--labels", type=int, default=5, help="of each class")
    parser.add_argument("--methods", nargs="+", default=["flare"])
    options = parser.parse_args()
    results = []
    for task, seed, cohort in draws(options.folder, range(4_000, 4_000 + options.draws)):
        visible, hidden = hide_labels(cohort, task.target, keep_per_class=options.labels, seed=seed)
        answers = {PEER: rank_regression(visible, task.target)}
        for method in options.methods:
            model = flare_core.adapt(visible, target=task.target, method=method, seed=seed)
            answers[method] = model.predict(visible)["probability"].to_numpy()
        truth = hidden[cohort.at(task.target)]
        name = f"{task.file} {task.target} {task.positive_share or ''}"
        for method, probability in answers.items():
            held_out = np.nan_to_num(probability[truth >= 0])
            scores = score(truth[truth >= 0] == 1, held_out, held_out >= 0.5).by_name()
            results.append(
                {"task": name, "seed": seed, "method": method} | {k: 100 * v.value for k, v in scores.items()}
            )
    table = pd.DataFrame(results).drop(columns="F1")
    means = table.drop(columns="seed").pivot_table(index="task", columns="method", sort=False)
    print(pd.concat([means, means.mean().to_frame("mean").T]).round(1).to_string())
    by_seed = table.pivot_table("G-mean", "seed", "method")
    print(f"G-mean minus {PEER}'s", by_seed.sub(by_seed[PEER], axis=0).agg(["mean", "sem"]).round(1), sep="\n")


if __name__ == "__main__":
    main()
