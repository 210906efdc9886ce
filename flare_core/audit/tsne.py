"""t-SNE (van der Maaten and Hinton 2008).

Every pair of cases repels exactly. For a few thousand cases, one loop that the processor runs on many pairs at once is
quicker than the libraries' trees and grids.
"""

import numba
import numpy as np
from scipy.sparse import triu

from flare_core.audit.graphs import joint_probabilities
from flare_core.cohort import Floats, Ints

PERPLEXITY = 30
START_SPREAD = 1e-4
EXAGGERATIONS = [12.0] * 40 + np.geomspace(12, 1, 100).tolist() + [1.0] * 200  # one a step; easing off tears less
RATE_A_CASE = 0.5
MOMENTUM = 0.8
GAIN_RISE, GAIN_DECAY, LEAST_GAIN = 0.2, 0.8, 0.01


def tsne(features: Floats, start: Floats) -> Floats:
    """Return (cases, 2) coordinates, from a `start` of that shape and unit spread."""
    pairs = triu(joint_probabilities(features, PERPLEXITY), format="csr")
    graph = pairs.indptr.astype(np.uint32), pairs.indices.astype(np.uint32), pairs.data.astype(np.float32)
    points = np.ascontiguousarray(START_SPREAD * start.T, dtype=np.float32)
    velocity, gains = np.zeros_like(points), np.ones_like(points)
    for exaggeration in EXAGGERATIONS:
        slope = gradient(points, graph, exaggeration)
        gains = np.where(slope * velocity < 0, gains + GAIN_RISE, gains * GAIN_DECAY).clip(min=LEAST_GAIN)
        velocity = MOMENTUM * velocity - RATE_A_CASE * len(features) / exaggeration * gains * slope
        points += velocity
    return points.T


def gradient(points: Floats, graph: tuple[Ints, Ints, Floats], exaggeration: float) -> Floats:
    """Return a quarter of equation 5 for (2, cases) points. The graph is the upper triangle of p, in sparse rows."""
    pull, push = np.zeros_like(points), np.zeros_like(points)
    total = _add_forces(*points, *graph, *pull, *push)
    return exaggeration * pull - push / total


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")  # type: ignore[untyped-decorator]
def _add_forces(
    x: Floats,
    y: Floats,
    starts: Ints,
    others: Ints,
    p: Floats,
    pull_x: Floats,
    pull_y: Floats,
    push_x: Floats,
    push_y: Floats,
) -> float:
    """Visit each pair once, and return the sum of q before it is normalised. Single precision doubles the speed."""
    one, total = np.float32(1), 0.0
    for i in range(len(x)):
        own_x, own_y = x[i], y[i]
        sum_x = sum_y = sum_q = np.float32(0)
        for j in range(i):
            dx, dy = own_x - x[j], own_y - y[j]
            q = one / (one + dx * dx + dy * dy)
            sum_q += q
            sum_x += q * q * dx
            sum_y += q * q * dy
            push_x[j] -= q * q * dx
            push_y[j] -= q * q * dy
        push_x[i], push_y[i] = sum_x, sum_y
        total += 2 * float(sum_q)

        sum_x = sum_y = np.float32(0)
        for edge in range(starts[i], starts[i + 1]):
            other = others[edge]
            dx, dy = own_x - x[other], own_y - y[other]
            pq = p[edge] / (one + dx * dx + dy * dy)
            sum_x += pq * dx
            sum_y += pq * dy
            pull_x[other] -= pq * dx
            pull_y[other] -= pq * dy
        pull_x[i] += sum_x
        pull_y[i] += sum_y
    return total
