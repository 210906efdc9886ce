"""UMAP (McInnes et al. 2018), with umap-learn's default graph, curve and balance of forces.

umap-learn moves one edge at a time, in loops that take most of a minute to compile. Here all cases move at once, by
Adam, along the mean of those moves (Damrich and Hamprecht 2021), which needs only array operations.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from flare_core.audit.graphs import fuzzy_union
from flare_core.cohort import Floats

NEIGHBOURS = 15
A, B = 1.577, 0.895  # two points are alike by 1 / (1 + A d^2B): the curve for a least distance of 0.1
PUSHES_A_PULL = 5
SOFTENING, STRONGEST_PUSH = 0.001, 4.0
STRANGERS = 40  # drawn for each case at each step, to stand for all others
START_SPREAD = 4.0
RATES = (2 * np.linspace(1, 0, 300, endpoint=False) ** 3).tolist()  # one a step
MOMENTUM, SQUARES_MOMENTUM = 0.8, 0.9
TINY = 1e-12


def umap(features: Floats, start: Floats, rng: np.random.Generator) -> Floats:
    """Return (cases, 2) coordinates, from a `start` of that shape and unit spread."""
    graph = fuzzy_union(features, NEIGHBOURS)
    points = np.ascontiguousarray(START_SPREAD * start.T, dtype=np.float32)
    mean, squares = np.zeros_like(points), np.zeros_like(points[0])
    for step, rate in enumerate(RATES, start=1):
        force = forces(points, graph, rng)
        mean += (1 - MOMENTUM) * (force - mean)
        squares += (1 - SQUARES_MOMENTUM) * (np.square(force).mean(axis=0) - squares)
        points += rate * mean / np.sqrt(squares / (1 - SQUARES_MOMENTUM**step) + TINY)
    return points.T


def forces(points: Floats, graph: csr_array, rng: np.random.Generator) -> Floats:
    """Estimate how far one of umap-learn's epochs would move (2, cases) points, for each unit of its learning rate."""
    return _pull(points, graph) + PUSHES_A_PULL * graph.sum(axis=1) * _mean_push(points, rng)


def _pull(points: Floats, graph: csr_array) -> Floats:
    """Return the pull of each point's neighbours. An edge counts twice, since it moves both of its ends."""
    offsets = points.take(graph.indices, axis=1) - points.repeat(np.diff(graph.indptr), axis=1)
    squared, odds = _apart(offsets)
    offsets *= 2 * graph.data * 2 * B * odds / (squared * (1 + odds))
    return np.add.reduceat(offsets, graph.indptr[:-1], axis=1)


def _mean_push(points: Floats, rng: np.random.Generator) -> Floats:
    """Return the mean push on each point by strangers: those that follow each in a shuffled ring."""
    cases = points.shape[1]
    order, push = rng.permutation(cases), np.empty_like(points)
    ring = sliding_window_view(points.take(np.r_[order, order[: min(STRANGERS, cases - 1)]], axis=1), cases, axis=1)
    offsets = ring[:, :1] - ring[:, 1:]
    squared, odds = _apart(offsets)
    offsets *= 2 * B / ((SOFTENING + squared) * (1 + odds))
    push[:, order] = offsets.clip(-STRONGEST_PUSH, STRONGEST_PUSH, out=offsets).mean(axis=1)
    return push


def _apart(offsets: Floats) -> tuple[Floats, Floats]:
    """Return squared distances, and the odds against being alike. On many processors `power` is the slower way."""
    squared = np.square(offsets[0]) + np.square(offsets[1]) + TINY
    return squared, A * np.exp(B * np.log(squared))
