"""How often "Needs a reader" finds spoilt cases, and how often it takes sound ones for strange.

python -m benchmarks.trust_unlike FOLDER_OF_TABLES [--draws 5]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import flare_core
from flare_core.cohort import Cohort, Floats

SITES = {
    ("covid-severity.csv", "severe"): ("Liyuan", "Union"),
    ("mri-quality.csv", "exclude"): ("UM", "UCLA", "NYU", "USM"),
    ("heart.csv", "disease"): ("hungarian", "va"),
}
KNOWN_SHARE, MIXED_SHARE, BATCH = 0.65, 0.1, 20


def spoilt(sound: Floats, elsewhere: Floats, random: np.random.Generator) -> dict[str, Floats]:
    """Return cases that are strange in one way each. Only the last kind is real; the others are simulated."""
    cases, width = sound.shape
    order = random.permuted(np.tile(np.arange(width), (cases, 1)), axis=1)
    return {
        "one unit x1000": np.where(order == 0, 1000, 1) * sound,
        "a tenth of the units /1000": np.where(order[0] <= width // 10, 0.001, 1) * sound,
        "other anatomy": sound + 2 * pd.DataFrame(sound).std().to_numpy() * random.normal(size=width),
        "other scanner": elsewhere[:cases],
    }


def trial(cohort: Cohort, site: str, seed: int) -> Iterator[tuple[str, float]]:
    """Train on some of a site's cases, and yield the share that is found unlike them in each kind of new case."""
    random = np.random.default_rng(seed)
    mine = random.permutation(np.flatnonzero(cohort.at(site)))
    known, new = np.split(mine, [int(KNOWN_SHARE * len(mine))])
    other = random.choice([name for name in cohort.site_names if name != site and cohort.at(name).sum() >= 50])
    training = cohort.take(np.concatenate([known, np.flatnonzero(~cohort.at(site))]))
    training = training.without_labels(np.arange(10, len(known)))
    model = flare_core.adapt(training, target=site, seed=seed)

    def found(features: Floats, size: int) -> float:
        cases = replace(cohort.take(np.zeros(len(features), dtype=int)), features=features)
        batches = [cases.take(np.arange(start, min(start + size, len(cases)))) for start in range(0, len(cases), size)]
        return np.concatenate([model.unlike(batch) != "" for batch in batches]).mean() if batches else np.nan

    sound = cohort.features[new]
    yield "sound, at training", found(cohort.features[known], len(known))
    yield "sound, new", found(sound, BATCH)
    yield "sound, a batch of positives", found(sound[cohort.labels[new] == 1], BATCH)
    for name, features in spoilt(sound[:40], random.permutation(cohort.features[cohort.at(other)]), random).items():
        yield f"{name}, alone", found(features, 1)
        yield f"{name}, batch", found(features, BATCH)
        mixed, rows = training.features.copy(), np.arange(min(int(MIXED_SHARE * len(known)), len(features)))
        mixed[10 + rows] = features[rows]
        among = replace(training, features=mixed)
        unlike = flare_core.adapt(among, target=site, seed=seed).unlike(among.take(among.at(site)))
        yield f"{name}, at training", (unlike[10 + rows] != "").mean()
        yield "sound, at training beside spoilt ones", (np.delete(unlike, 10 + rows) != "").mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=4_000)
    options = parser.parse_args()
    results = [
        {"table": file, "site": site, "cases": kind, "found": 100 * share}
        for (file, positive), sites in SITES.items()
        for cohort in [flare_core.read_table(options.folder / file, positive=positive)]
        for site in sites
        for seed in range(options.first_seed, options.first_seed + options.draws)
        for kind, share in trial(cohort, site, seed)
    ]
    for by in ("site", "table"):
        print(pd.DataFrame(results).pivot_table("found", "cases", by, sort=False).round().to_string(), end="\n\n")


if __name__ == "__main__":
    main()
