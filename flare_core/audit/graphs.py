"""The weighted graphs of neighbours that t-SNE and UMAP lay out."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from flare_core.audit.neighbours import nearest
from flare_core.cohort import Floats, Ints

NEIGHBOURS_A_PERPLEXITY = 3
LOG_RATE_STEPS = [16 / 2**halvings for halvings in range(20)]
TINY = 1e-30


def joint_probabilities(features: Floats, perplexity: float) -> csr_array:
    """Return t-SNE's p (van der Maaten 2014, equations 6 and 7). With few cases the perplexity is lowered."""
    rows, distances = nearest(features, round(NEIGHBOURS_A_PERPLEXITY * perplexity))
    weights = _decay(np.square(distances), _entropy, np.log(rows.shape[1] / NEIGHBOURS_A_PERPLEXITY))
    conditional = _graph(rows, weights / weights.sum(axis=1, keepdims=True))
    return (conditional + conditional.T) / (2 * len(rows))


def fuzzy_union(features: Floats, neighbours: int) -> csr_array:
    """Return UMAP's graph (McInnes et al. 2018, section 3.1). Each case counts as one of its own `neighbours`."""
    rows, distances = nearest(features, neighbours - 1)
    directed = _graph(rows, _decay(distances, lambda weights: weights.sum(axis=1), np.log2(rows.shape[1] + 1)))
    return directed + directed.T - directed * directed.T


def _decay(distances: Floats, breadth: Callable[[Floats], Floats], target: float) -> Floats:
    """Return weights that fall exponentially from 1 at the nearest, each row at the rate that gives it this breadth."""
    beyond = distances - distances[:, :1]
    beyond /= beyond[:, -1:].clip(min=TINY)
    log_rates = np.zeros_like(beyond[:, :1])
    for step in LOG_RATE_STEPS:
        weights = np.exp(-np.exp(log_rates) * beyond)
        log_rates += np.where(breadth(weights) > target, step, -step)[:, None]
    return weights


def _entropy(weights: Floats) -> Floats:
    totals = weights.sum(axis=1)
    return np.log(totals) - np.vecdot(weights, np.log(weights + TINY)) / totals


def _graph(rows: Ints, weights: Floats) -> csr_array:
    cases, count = rows.shape
    return csr_array((weights.ravel(), rows.ravel(), count * np.arange(cases + 1)), shape=(cases, cases))
