"""Undo each departure from the paper, or drop a loss, one at a time, with five local labels a class.

python -m benchmarks.ablations FOLDER_OF_TABLES [--draws 10]
"""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.tasks import draws
from flare_core.evaluation.assessment import hide_labels
from flare_core.methods.flare.method import Flare
from flare_core.methods.flare.settings import FEW_LABELS, PAPER
from flare_core.methods.problem import pose
from flare_core.progress import silent
from flare_core.scoring.metrics import score

NETWORK_ALONE = replace(FEW_LABELS, source_worth=120.0)  # The linear vote would hide half of each effect.
AS_PUBLISHED = {
    "z-scores": ["scaling"],
    "free translator": ["translator_residual"],
    "translator 512 wide": ["translator_width"],
    "first weights of sd 0.05": ["initial_sd"],
    "no noise": ["noise"],
    "raw latent in the kernel": ["latent_spread"],
    "Gaussian label kernel, tau 0.1": ["label_kernel", "tau"],
    "published loss weights": ["cmmd_weight", "triplet_weight", "reconstruction_weight"],
    "sites weigh the same": ["source_worth"],
    "SCBS from the data's shares": ["first_q"],
    "alternating steps, batches of 100": ["alternate", "batch", "labelled_batch", "split_batch"],
    "no weight averaging": ["average_from"],
    "no case-mix threshold": ["case_mix_labels"],
}
CHANGES = {
    "flare": {},
    **{name: {field: getattr(PAPER, field) for field in fields} for name, fields in AS_PUBLISHED.items()},
    "five times the steps": {"epochs": 5 * FEW_LABELS.epochs},
    "no triplet loss": {"triplet_weight": 0.0},
    "no reconstruction": {"reconstruction_weight": 0.0},
    "no boosting": {"boost_chance": 0.0},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=10)
    options = parser.parse_args()
    results = []
    for task, seed, cohort in draws(options.folder, range(3_000, 3_000 + options.draws)):
        visible, hidden = hide_labels(cohort, task.target, keep_per_class=5, seed=seed)
        for name, change in CHANGES.items():
            method = Flare(replace(NETWORK_ALONE, **change))
            problem = pose(visible, task.target, method.scaling)
            (classifier,), _ = method.fit(problem, problem.labels[None], seed=seed, device="cpu", progress=silent)
            probability = classifier.probabilities(problem.features[hidden >= 0])[:, 1]
            scores = score(hidden[hidden >= 0] == 1, probability, probability >= 0.5)
            sick = scores.sensitivity.value if task.positive_share == 0.7 else None
            results.append((name, seed, scores.g_mean.value, scores.auc.value, sick))
    table = pd.DataFrame(results, columns=["change", "seed", "G-mean", "AUC", "Sensitivity, 70% severe"])
    by_seed = 100 * table.groupby(["change", "seed"], sort=False).mean()
    print(by_seed.loc["flare"].mean().round(1).to_string())
    effects = by_seed.sub(by_seed.loc["flare"], level="seed").groupby("change", sort=False).agg(["mean", "sem"])
    print(effects.round(1).to_string())


if __name__ == "__main__":
    main()
