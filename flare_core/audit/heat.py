"""Where on a slice a prediction comes from: class activation maps. This module loads PyTorch.

A feature is the mean of a channel over the slice. So a model's slopes, applied at each place, give a map whose mean is
the slice's log-odds less those of my site's middle: exactly so for a linear model of z-scores.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import adaptive_avg_pool2d, interpolate

from flare_core.audit.gradients import measure_slopes
from flare_core.cohort import UNLABELLED, Cohort, Floats, Texts
from flare_core.device import mixed_precision, threads_for
from flare_core.methods.danet.feeds import read_squares
from flare_core.methods.method import Sighted
from flare_core.methods.model import Model
from flare_core.slices.encoder import load_encoder
from flare_core.slices.features import feature_columns
from flare_core.slices.weights import Weights
from flare_core.tables.merging import columns_by_name

CELLS = 16  # a side
QUARTILES = (-0.67, 0.0, 0.67)  # in scaled units


def heat(model: Model, cases: Cohort) -> Iterator[tuple[int, int, int, Floats]]:
    """For each case that has an image and a prediction, yield its row, its likeliest class, the next, and a map."""
    probabilities = model.probabilities(cases)
    images = np.full(len(cases), None) if cases.images is None else cases.images
    rows = np.flatnonzero((model.card.calls(probabilities) != UNLABELLED) & images.astype(bool))
    sides = (-probabilities).argsort(axis=1, kind="stable")[:, :2]
    if isinstance(model.classifier, Sighted):
        maps: Iterator[Floats] = (model.classifier.heat(images[[row]], *sides[[row]].T)[0] for row in rows)
    else:
        maps = _by_slopes(model, cases.take(rows), images[rows])
    for row, pushes in zip(rows.tolist(), maps, strict=True):
        yield row, int(sides[row, 0]), int(sides[row, 1]), pushes


def _by_slopes(model: Model, cases: Cohort, images: Texts) -> Iterator[Floats]:
    if not len(cases):
        return
    scaled = model.scale(columns_by_name(cases, model.card.feature_names))
    slopes = measure_slopes(model.classifier, scaled, np.arange(len(cases)))
    lines = zip(model.scale.heights, model.scale.knots, strict=True)
    low, middle, high = np.array([np.interp(QUARTILES, *line) for line in lines]).T
    gains = np.divide(np.ptp(QUARTILES), high - low, out=np.zeros_like(low), where=high > low)
    encoder = load_encoder(Weights.find(images[0].encoder))
    for row in range(len(cases)):
        with threads_for(0), mixed_precision(torch.device("cpu")):
            stages = encoder.maps(torch.from_numpy(read_squares(images[[row]])))
        names, _ = feature_columns([stage.shape[1] for stage in stages])
        channels = torch.cat([_on_grid(stage)[0] for stage in stages]).numpy()
        own = channels[pd.Index(names).get_indexer(model.card.feature_names)] - middle[:, None, None]
        yield np.tensordot(slopes.of(row, slopes.sides[row, 0])[0] * gains, own, 1)


def _on_grid(stage: torch.Tensor) -> torch.Tensor:
    return adaptive_avg_pool2d(stage, CELLS) if stage.shape[-1] > CELLS else interpolate(stage, CELLS, mode="bilinear")
