"""PCA, t-SNE and UMAP of an array. The last two load on first use, so that pages never wait for numba or scipy."""

from typing import Literal, get_args

import numpy as np

from flare_core.cohort import Floats
from flare_core.errors import InputError

Method = Literal["PCA", "t-SNE", "UMAP"]
METHODS: tuple[Method, ...] = get_args(Method)

FEWEST_FOR_NEIGHBOURS = 10  # distinct cases; fewer have no neighbourhoods to keep, and get PCA
PCA_DIRECTIONS, PCA_ITERATIONS = 16, 6
START_JITTER = 0.01  # of the map's spread, to part the cases that PCA puts on one line or spot


def project(features: Floats, method: Method, seed: int) -> Floats:
    """Return (cases, 2) coordinates for finite features. Identical rows land on the same spot."""
    if method not in METHODS:
        raise InputError(f"There is no map called '{method}'. Choose one of {', '.join(METHODS)}.")
    features = np.ascontiguousarray(features, dtype=np.float32)
    rng = np.random.default_rng(seed)
    plane = _pca(features, rng)
    if method == "PCA":
        return plane
    _, distinct, copy_of = np.unique([row.tobytes() for row in features], return_index=True, return_inverse=True)
    if len(distinct) < FEWEST_FOR_NEIGHBOURS:
        return plane
    start = plane[distinct] / plane[:, 0].std() + rng.normal(0, START_JITTER, (len(distinct), 2))
    if method == "t-SNE":
        from flare_core.audit.tsne import tsne

        return tsne(features[distinct], start)[copy_of]
    from flare_core.audit.umap import umap

    return umap(features[distinct], start, rng)[copy_of]


def warm_up() -> None:
    """Load and compile everything that a map needs, so that the first real one is as quick as the rest."""
    features = np.random.default_rng(0).normal(size=(FEWEST_FOR_NEIGHBOURS, 3))
    for method in METHODS:
        project(features, method, seed=0)


def _pca(features: Floats, rng: np.random.Generator) -> Floats:
    """Randomised subspace iteration, written out because importing scikit-learn's would delay the first picture."""
    centred = features - features.mean(axis=0)
    basis = rng.standard_normal((centred.shape[1], PCA_DIRECTIONS), dtype=np.float32)
    for _ in range(PCA_ITERATIONS):
        basis = np.linalg.qr(centred.T @ (centred @ basis)).Q
    scores = centred @ basis
    plane = scores @ np.linalg.svd(scores, full_matrices=False).Vh[:2].T
    return np.pad(plane, ((0, 0), (0, 2 - plane.shape[1])))
