"""COVID19-DANet as an entry of the registry."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import nn

from flare_core.cohort import UNLABELLED, Floats, Ints
from flare_core.device import HEAVY_STEP, device_name, on_device, threads_for
from flare_core.errors import InputError
from flare_core.methods.calibration import sharpness
from flare_core.methods.danet import classifiers
from flare_core.methods.danet.feeds import Features, Squares
from flare_core.methods.danet.network import Danet
from flare_core.methods.danet.settings import Settings
from flare_core.methods.danet.training import Roles, train
from flare_core.methods.method import Classifier, inputs
from flare_core.methods.problem import NO_DOMAIN, Problem
from flare_core.methods.scaling import Scaling, by_rank
from flare_core.progress import Progress, stage
from flare_core.slices.encoder import load_encoder
from flare_core.slices.pictures import SIDE_PX
from flare_core.slices.weights import Weights

END_WIDTH = 128
MOST_CALIBRATION_CASES = 200
LEAST_SPREAD = 0.3
"""Of the logits. A handful of labels, each left out in turn, can make a model of 65% accuracy look like a coin."""


@dataclass(frozen=True)
class CovidDanet:
    """Trains a network for each member, one after another."""

    settings: Settings
    scaling: Scaling = by_rank

    def fit(
        self, problem: Problem, labels: Ints, *, seed: int, device: str, progress: Progress
    ) -> tuple[list[Classifier], str]:
        has_images = problem.images is not None and all(problem.images[problem.domains != NO_DOMAIN])
        if self.settings.whole and not has_images:
            raise InputError("Training the whole encoder needs every site's slice images. Choose another method.")
        heavy = has_images and self.settings.whole is not False
        labels = np.where(problem.domains == NO_DOMAIN, UNLABELLED, labels)

        def work(chosen: torch.device) -> tuple[list[Classifier], str]:
            whole = heavy and (self.settings.whole or chosen.type != "cpu")
            squares = Squares(problem.images, chosen) if whole and problem.images is not None else None
            member = partial(self._member, problem, squares, seed, chosen)
            with threads_for(HEAVY_STEP if whole else 0), torch.enable_grad():
                spans = (stage(progress, n / len(labels), (n + 1) / len(labels)) for n in range(len(labels)))
                return list(map(member, labels, spans)), device_name(chosen)

        return on_device(device, work, step_size=HEAVY_STEP if heavy else 0)

    def restore(self, arrays: Mapping[str, Floats]) -> Classifier:
        return classifiers.restore(arrays)

    def _member(
        self,
        problem: Problem,
        squares: Squares | None,
        seed: int,
        device: torch.device,
        labels: Ints,
        progress: Progress,
    ) -> Classifier:
        random = np.random.default_rng(seed)
        roles = Roles.of(problem, labels, self.settings.shots, random)
        taught = torch.from_numpy(np.isin(np.arange(problem.classes), labels))
        if not taught.any():
            raise InputError("This method has nothing to learn from: it needs labels of two classes.")
        with torch.random.fork_rng([]):
            torch.manual_seed(seed)
            extractor, width = (
                _encoder(problem) if squares else (nn.Linear(len(problem.views), END_WIDTH, bias=False), END_WIDTH)
            )
            network = Danet(extractor, width, taught, self.settings.temperature).to(device)
            train(
                network,
                squares or Features(problem, roles.mine, device),
                labels,
                roles,
                self.settings,
                random,
                progress,
            )
        counts = np.bincount(problem.domains[roles.theirs], minlength=1 + len(problem.sources))[1:]
        return _calibrated(classifiers.finished(network, counts / max(counts.sum(), 1)), problem, labels, roles)


def _encoder(problem: Problem) -> tuple[nn.Module, int]:
    assert problem.images is not None
    encoder = load_encoder(Weights.find(problem.images[problem.mine][0].encoder))
    return deepcopy(encoder).requires_grad_(), encoder(torch.zeros(1, SIDE_PX, SIDE_PX)).shape[1]


def _calibrated(found: classifiers.End, problem: Problem, labels: Ints, roles: Roles) -> classifiers.End:
    """A temperature of 0.05 makes every answer a certainty. Calibration changes no call."""
    own = roles.mine if len(set(labels[roles.mine])) > 1 else roles.theirs
    rows = own[:: 1 + len(own) // MOST_CALIBRATION_CASES]
    if len(set(labels[rows])) < 2:
        return replace(found, sharpness=0.0)
    scores = np.zeros((len(labels), problem.classes))
    read = inputs(found, problem.features, problem.images)
    scores[rows] = found.scores(read[rows])
    chosen = np.where(np.isin(np.arange(len(labels)), rows), labels, UNLABELLED)
    mine = np.flatnonzero(problem.mine)[:: 1 + problem.mine.sum() // MOST_CALIBRATION_CASES]
    usual = found.scores(read[mine])[:, np.unique(labels[rows])].var(axis=1).mean() ** 0.5
    return replace(found, sharpness=max(sharpness(problem, chosen, scores), LEAST_SPREAD / max(usual, 1e-6)))


DANET, WHOLE = CovidDanet(Settings()), CovidDanet(Settings(whole=True))
