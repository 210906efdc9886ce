"""FLARE's maps against scikit-learn's t-SNE and umap-learn, each with its defaults: `python -m benchmarks.embeddings`.

Each contender runs in a new process, on 4,000 synthetic cases and then on each real table. "First" counts imports and
compilation; "warm" is the same map again. "Kept" is the share of each case's nearest neighbours that are still its
nearest on the map. `--full` adds larger inputs, and averages what is kept over three seeds.
"""

import argparse
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from flare_core.audit.data import standardise
from flare_core.audit.neighbours import nearest
from flare_core.audit.projections import Method, project
from flare_core.cohort import Floats

CLUSTERS, FACTORS, NEIGHBOURS = 8, 6, 15
TABLES = Path(os.environ.get("FLARE_TEST_DATA", "../shared/data")) / "tables"


def clustered(cases: int, width: int) -> Floats:
    """Overlapping clusters that vary along a few shared factors, with noise."""
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 1.5, (CLUSTERS, width))[rng.integers(CLUSTERS, size=cases)]
    factors = rng.normal(size=(cases, FACTORS)) @ rng.normal(size=(FACTORS, width))
    return (centres + factors + rng.normal(size=(cases, width))).astype(np.float32)


def other_inputs(*, full: bool) -> Iterator[tuple[str, Floats]]:
    """Yield tables as the audit's raw stage sees them. No setting of the maps was chosen on these."""
    from flare_core import read_table
    from flare_core.workflows.demo import synthetic_cohort

    for path in sorted(TABLES.glob("*.csv*" if full else "*.csv")):
        yield path.name, standardise(read_table(path).features)
    if full:
        yield "synthetic sites", standardise(synthetic_cohort({"A": 2_000, "B": 1_200, "C": 800}).features)


def peer(features: Floats, method: Method, seed: int) -> Floats:
    if method == "t-SNE":
        from sklearn.manifold import TSNE

        return TSNE(random_state=seed).fit_transform(features)
    from umap import UMAP

    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return UMAP().fit_transform(features)  # unseeded, because a seed would hold it to one core


def seconds(ours: bool, method: Method, features: Floats, seed: int) -> tuple[float, Floats]:
    start = perf_counter()
    points = (project if ours else peer)(features, method, seed)
    return perf_counter() - start, points


def kept_and_trust(features: Floats, points: Floats) -> tuple[float, float]:
    from sklearn.manifold import trustworthiness

    before, after = (nearest(each, NEIGHBOURS)[0] for each in (features, points))
    kept = (before[:, :, None] == after[:, None, :]).any(axis=2).mean()
    return kept, trustworthiness(features, points, n_neighbors=NEIGHBOURS)


def report(name: str, method: Method, inputs: dict[str, Floats], *, ours: bool, seeds: int) -> None:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        process.submit(clustered, 1, 1).result()  # It has now imported this module.
        first = f"{process.submit(seconds, ours, method, next(iter(inputs.values())), 0).result()[0]:.2f}"
        for title, features in inputs.items():
            runs = [process.submit(seconds, ours, method, features, seed).result() for seed in range(seeds)]
            kept, trust = np.mean([kept_and_trust(features, points) for _, points in runs], axis=0)
            shape, warm_s = "{:,} x {:,}".format(*features.shape), min(taken for taken, _ in runs)
            print(f"| {method}, {name} | {title}, {shape} | {first} | {warm_s:.2f} | {kept:.3f} | {trust:.3f} |")
            first = ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--full", action="store_true")
    full = parser.parse_args().full
    timed = {"synthetic": clustered(4_000, 64)}
    inputs = timed | dict(other_inputs(full=full))

    print("| Map | Input | First, s | Warm, s | Kept | Trustworthiness |\n| --- | --- | --- | --- | --- | --- |")
    with TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
        report("FLARE just after installing", "t-SNE", timed, ours=True, seeds=1)
        report("FLARE", "t-SNE", inputs, ours=True, seeds=3 if full else 1)
    del os.environ["NUMBA_CACHE_DIR"]
    report("scikit-learn", "t-SNE", inputs, ours=False, seeds=1)  # Its start is PCA, so a seed changes little.
    report("FLARE", "UMAP", inputs, ours=True, seeds=3 if full else 1)
    report("umap-learn", "UMAP", inputs, ours=False, seeds=3 if full else 1)


if __name__ == "__main__":
    main()
