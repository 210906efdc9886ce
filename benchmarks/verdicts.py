"""Count the verdicts when the sources are real, and when their labels are shuffled.

python -m benchmarks.verdicts FOLDER_OF_TABLES [--draws 25]
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.tasks import draws
from flare_core.evaluation.assessment import assess, hide_labels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=25)
    options = parser.parse_args()
    findings: dict[str, Counter[str]] = {"real": Counter(), "shuffled": Counter()}
    for run, (task, seed, cohort) in enumerate(draws(options.folder, range(2_000, 2_000 + options.draws))):
        shuffled, random = cohort.labels.copy(), np.random.default_rng(run)
        for site in cohort.site_names:
            if site != task.target:
                shuffled[cohort.at(site)] = random.permutation(shuffled[cohort.at(site)])
        for kind, labels in (("real", cohort.labels), ("shuffled", shuffled)):
            visible, hidden = hide_labels(replace(cohort, labels=labels), task.target, keep_per_class=5, seed=seed)
            findings[kind][assess(visible, target=task.target, hidden_labels=hidden, seed=seed).verdict.finding] += 1
    for kind, counts in findings.items():
        print(f"{kind}, {counts.total()} runs:", "; ".join(f"{name} {count}" for name, count in counts.most_common()))


if __name__ == "__main__":
    main()
