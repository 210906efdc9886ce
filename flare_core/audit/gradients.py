"""Measuring a classifier's slopes. This module loads PyTorch."""

import numpy as np
import torch
from torch.nn.functional import leaky_relu

from flare_core.audit.probing import probe
from flare_core.audit.slopes import Slopes
from flare_core.cohort import Floats, Ints
from flare_core.device import threads_for
from flare_core.methods.danet.classifiers import End
from flare_core.methods.flare.method import FlareClassifier
from flare_core.methods.flare.networks import LEAK, Network
from flare_core.methods.method import Classifier

PATH_STEPS = 8
CASES_AT_ONCE = 256


def measure_slopes(classifier: Classifier, scaled: Floats, rows: Ints, *, seed: int = 0) -> Slopes:
    """Measure the slopes of some rows of the scaled features: differentiate a neural method, and probe any other."""
    if not len(rows):
        return Slopes(rows=rows, sides=np.empty((0, 2), int), weights=np.empty((0, 0)), directions=scaled[:0])
    cases = scaled[rows]
    probabilities = classifier.probabilities(cases)
    sides = (-probabilities).argsort(axis=1, kind="stable")[:, :2]
    each_class = np.eye(probabilities.shape[1])
    contrasts = each_class[sides[:, 0]] - each_class[sides[:, 1]]
    if isinstance(classifier, End):
        factors, directions = classifier.as_linear(cases)
        weights: Floats = factors[:, None] * contrasts
    elif isinstance(classifier, FlareClassifier):
        network, parts = classifier.network, np.array_split(np.arange(len(cases)), 1 + len(cases) // CASES_AT_ONCE)
        weights = np.concatenate([_path_gradients(network, cases[part], sides[part]) for part in parts])
        weights = np.hstack([weights, contrasts])  # for the linear vote
        directions = classifier.sharpness * np.hstack([network.extractor.weight[0, 0].detach(), classifier.slopes]).T
    else:
        weights, directions = probe(classifier, cases, probabilities, sides, np.random.default_rng(seed))
    return Slopes(rows=rows, sides=sides, weights=weights.astype(np.float32), directions=directions.astype(np.float32))


def _path_gradients(network: Network, cases: Floats, sides: Ints) -> Floats:
    """Return the mean gradients behind the extractor's linear layer, where a straight path is still straight."""
    with threads_for(0), torch.enable_grad():
        start, end = network.extractor.bias, network.extractor(torch.from_numpy(cases).double()[None, None])
        along = (torch.arange(PATH_STEPS, dtype=torch.double)[:, None, None] + 0.5) / PATH_STEPS
        path = torch.lerp(start, end, along).detach().requires_grad_()
        votes = network.vote(leaky_relu(path, LEAK).flatten(1, 2)[None]).view(PATH_STEPS, len(cases), -1)
        logs = votes.take_along_dim(torch.tensor(sides)[None], dim=2).clamp_min(1e-300).log()
        (gradients,) = torch.autograd.grad((logs[..., 0] - logs[..., 1]).sum(), path)
    return gradients[0].mean(dim=0).numpy()
