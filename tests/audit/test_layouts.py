"""Our t-SNE is scikit-learn's and our UMAP is umap-learn's: the same graphs and the same forces."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import triu
from scipy.spatial.distance import squareform
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE, trustworthiness
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence

from flare_core.audit import umap
from flare_core.audit.graphs import fuzzy_union, joint_probabilities
from flare_core.audit.neighbours import squared_distances
from flare_core.audit.projections import project
from flare_core.audit.tsne import gradient

EPOCHS, RATE = 300, 2e-5
UMAP_LEARN = f"""
import sys, numpy, umap
given = numpy.load(sys.argv[1])
fitted = umap.UMAP(init=given["start"], n_epochs={EPOCHS}, learning_rate={RATE}, random_state=0).fit(given["features"])
numpy.savez(sys.argv[1], graph=fitted.graph_.toarray(), points=fitted.embedding_, curve=[fitted._a, fitted._b])
"""


@pytest.mark.parametrize("seed", range(3))
def test_tsne_has_the_probabilities_and_the_gradient_of_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    features = (rng.normal(size=(91, 5)) * rng.lognormal(size=(91, 1))).astype(np.float32)  # All are neighbours.
    points = rng.normal(0, 3, (91, 2)).astype(np.float32)
    expected = _joint_probabilities(squared_distances(features), 30, verbose=0)
    found = joint_probabilities(features, 30)
    np.testing.assert_allclose(found.toarray(), squareform(expected), atol=1e-6)

    pairs = triu(found, format="csr")
    graph = pairs.indptr.astype(np.uint32), pairs.indices.astype(np.uint32), pairs.data.astype(np.float32)
    _, slope = _kl_divergence(points.ravel(), 12 * expected, 1, 91, 2)
    np.testing.assert_allclose(4 * gradient(points.T.copy(), graph, 12.0).T.ravel(), slope, atol=1e-4)


def test_tsne_keeps_handwritten_digits_as_well_as_scikit_learn():
    digits = load_digits().data[:200]
    ours, theirs = project(digits, "t-SNE", 0), TSNE(random_state=0, max_iter=500).fit_transform(digits)
    assert trustworthiness(digits, ours, n_neighbors=15) > trustworthiness(digits, theirs, n_neighbors=15) - 0.005


def test_umap_has_the_graph_the_curve_and_the_forces_of_umap_learn(tmp_path):
    """With a tiny learning rate, the library's points drift along the mean force at their start."""
    rng, file = np.random.default_rng(0), tmp_path / "exchange.npz"
    features, start = rng.normal(size=(40, 5)).astype(np.float32), rng.random((40, 2), dtype=np.float32)
    start = 10 * (start - start.min(axis=0)) / np.ptp(start, axis=0)  # as the library would scale it
    np.savez(file, features=features, start=start)
    uncompiled = os.environ | {"NUMBA_DISABLE_JIT": "1"}  # Compiling would take a minute.
    subprocess.run([sys.executable, "-W", "ignore", "-c", UMAP_LEARN, file], env=uncompiled, check=True)
    theirs, graph = np.load(file), fuzzy_union(features, umap.NEIGHBOURS)

    np.testing.assert_allclose(graph.toarray(), theirs["graph"], atol=1e-3)
    np.testing.assert_allclose([umap.A, umap.B], theirs["curve"], atol=1e-3)
    drift = (theirs["points"] - start) / (RATE * EPOCHS / 2)  # Its rate falls evenly to zero.
    ours = umap.forces(start.T.copy(), graph, rng).T
    assert np.linalg.norm(ours - drift) < 0.1 * np.linalg.norm(drift)
