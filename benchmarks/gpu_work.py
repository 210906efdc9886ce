"""Each kind of work that a GPU takes on, with synthetic inputs. The GPU tests and benchmark share them."""

import json
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import timm
import torch
from safetensors.torch import save_file
from scipy.ndimage import gaussian_filter

from flare_core.cohort import Floats, Ints
from flare_core.ct.scan import Hu
from flare_core.methods.danet import feeds
from flare_core.methods.danet.network import Danet
from flare_core.methods.danet.settings import Settings
from flare_core.methods.danet.training import Roles, train
from flare_core.methods.problem import Problem
from flare_core.methods.registry import find_method
from flare_core.progress import Progress, silent
from flare_core.slices.encoder import Encoder
from flare_core.slices.pictures import SIDE_PX, Pixels
from flare_core.slices.weights import CONFIG, WEIGHTS, Weights


def fit_folds(problem: Problem, method: str, folds: int, device: str, **changes: int) -> Floats:
    """Return (folds, my cases, classes), from models that each lack another of my site's labels."""
    found = find_method(method)
    known = np.flatnonzero(problem.mine & (problem.labels >= 0))
    labels = np.stack([problem.labels_without(np.arange(len(problem.labels)) == row) for row in known[:folds]])
    changed = replace(found, settings=replace(found.settings, **changes))
    members, _ = changed.fit(problem, labels, seed=0, device=device, progress=silent)
    return np.stack([member.probabilities(problem.features[problem.mine]) for member in members])


def synthetic_chest(slices: int) -> Hu:
    """Return a body with two lungs, one of which holds an opacity, on the working grid."""
    z, y, x = np.ogrid[:slices, :208, :256]
    hu = np.where(np.hypot((y - 104) / 80, (x - 128) / 115) < 1, 30.0, -1000.0).repeat(slices, 0)
    hu[np.hypot(np.hypot((y - 104) / 58, (abs(x - 128) - 52) / 38), (z / slices - 0.5) / 0.6) < 1] = -860
    hu[np.hypot(np.hypot(y - 130, x - 70), z - slices / 2) < 20] = -450
    return (gaussian_filter(hu, (0, 1, 1)) + np.random.default_rng(0).normal(0, 20, hu.shape)).astype(np.int16)


def synthetic_slices(count: int) -> tuple[Pixels, Ints]:
    """Return blotchy squares, and which of them have a bright patch."""
    labels, blotches = np.arange(count) % 2, np.random.default_rng(0).integers(20, 120, (count, 16, 16), np.uint8)
    blotches[labels == 1, 4:12, 4:12] += 120
    return blotches.repeat(SIDE_PX // 16, 1).repeat(SIDE_PX // 16, 2), labels


def untrained_encoder(folder: Path, architecture: str) -> Weights:
    """Write a network of timm's with random weights, which takes as long as a trained one."""
    save_file(timm.create_model(architecture).state_dict(), folder / WEIGHTS)
    usage = {"mean": [0.5] * 3, "std": [0.25] * 3}
    (folder / CONFIG).write_text(json.dumps({"architecture": architecture, "pretrained_cfg": usage}))
    return Weights.find(str(folder))


def train_danet(encoder: Encoder, device: str, settings: Settings, progress: Progress = silent) -> Danet:
    """Train a whole encoder, in place, on 36 synthetic slices."""
    squares, labels = synthetic_slices(36)
    with patch.object(feeds, "read_squares", lambda images: squares):
        feed = feeds.Squares(np.empty(0, object), torch.device(device))
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        width = encoder.network.num_features
        network = Danet(encoder.requires_grad_(), width, torch.ones(2, dtype=torch.bool), settings.temperature)
    theirs, mine, validating, unlabelled = np.split(np.arange(36), [12, 18, 24])
    roles = Roles(theirs, mine, validating, unlabelled)
    train(network.to(device), feed, labels, roles, settings, np.random.default_rng(0), progress)
    return network.eval().cpu()
