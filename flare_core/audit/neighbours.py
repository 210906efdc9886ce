"""Exact distances by matrix products, which for a few thousand cases is quicker than building any index."""

import numpy as np

from flare_core.cohort import Floats, Ints

BLOCK_CASES = 256  # whose distances to all others are held at once, in the processor's cache


def squared_distances(features: Floats) -> Floats:
    """Return the squared Euclidean distance between every two rows, as (cases, cases)."""
    return _squared_from(slice(None), *_centre(features))


def nearest(features: Floats, count: int) -> tuple[Ints, Floats]:
    """Return the rows of each case's nearest other cases, nearest first, and the distances to them."""
    centred, lengths = _centre(features)
    count, rows, distances = min(count, len(features) - 1), [], []
    for first in range(0, len(features), BLOCK_CASES):
        squared = _squared_from(slice(first, first + BLOCK_CASES), centred, lengths)
        np.fill_diagonal(squared[:, first:], np.inf)
        near = squared.argpartition(count, axis=1)[:, :count]
        rows.append(np.take_along_axis(near, np.take_along_axis(squared, near, axis=1).argsort(axis=1), axis=1))
        distances.append(np.sqrt(np.take_along_axis(squared, rows[-1], axis=1)))
    return np.vstack(rows), np.vstack(distances)


def _centre(features: Floats) -> tuple[Floats, Floats]:
    centred = features - features.mean(axis=0)
    return centred, np.square(centred).sum(axis=1)


def _squared_from(cases: slice, centred: Floats, lengths: Floats) -> Floats:
    squared = -2 * centred[cases] @ centred.T
    squared += lengths
    squared += lengths[cases, None]
    return np.maximum(squared, 0, out=squared)
