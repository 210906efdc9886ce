"""The training loop, the same for a whole encoder and for its end, on any device."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from flare_core.cohort import UNLABELLED, Ints
from flare_core.device import mixed_precision
from flare_core.methods.danet.feeds import Feed
from flare_core.methods.danet.network import Danet
from flare_core.methods.danet.settings import Settings
from flare_core.methods.neural.mme import minimax_entropy
from flare_core.methods.problem import TARGET, Problem
from flare_core.progress import Progress, Update

BATCHES_A_CHECK = 20
FEWEST_VALIDATING = 3  # patients of every class
LEAST_HALF_BATCH = 6
LOSSES = ("Classes (cross-entropy)", "Entropy at my site")


@dataclass(frozen=True, eq=False)
class Roles:
    """The rows that play each part."""

    theirs: Ints
    mine: Ints
    validating: Ints
    unlabelled: Ints

    @classmethod
    def of(cls, problem: Problem, labels: Ints, shots: int, random: np.random.Generator) -> Self:
        """Give my site's labelled patients beyond the first `shots` of a class to validation, if there are enough."""
        known = np.flatnonzero(problem.mine & (labels != UNLABELLED))
        cases = pd.DataFrame({"label": labels, "patient": problem.patients}).iloc[random.permutation(known)]
        patients = cases.drop_duplicates("patient")
        further = patients[patients.groupby("label").cumcount().between(shots, 2 * shots - 1)]
        enough = (np.bincount(further["label"], minlength=problem.classes)[cases["label"]] >= FEWEST_VALIDATING).all()
        validates = np.isin(problem.patients[known], further["patient"]) & enough
        unlabelled = problem.mine & (labels == UNLABELLED)
        return cls(
            theirs=np.flatnonzero((problem.domains > TARGET) & (labels != UNLABELLED)),
            mine=known[~validates],
            validating=known[validates],
            unlabelled=np.flatnonzero(unlabelled if unlabelled.any() else problem.mine),
        )


def train(
    network: Danet,
    feed: Feed,
    labels: Ints,
    roles: Roles,
    settings: Settings,
    random: np.random.Generator,
    progress: Progress,
) -> None:
    """Train by equation 4, and end with the weights that did best on the validating cases, if there are any."""
    device = network.offsets.device
    half = max(min(len(roles.mine), settings.most_half_batch), LEAST_HALF_BATCH)

    def drawn(rows: Ints, count: int, by_class: bool = True) -> Tensor:
        if not len(rows):
            return torch.zeros(settings.batches, 0, dtype=torch.long, device=device)
        chances = 1 / np.bincount(labels[rows])[labels[rows]] if by_class else np.ones(len(rows))
        return torch.from_numpy(random.choice(rows, (settings.batches, count), p=chances / chances.sum())).to(device)

    theirs, mine, unlabelled = (
        drawn(roles.theirs, half),
        drawn(roles.mine, half),
        drawn(roles.unlabelled, 2 * half, False),
    )
    chance = torch.from_numpy(random.random((*mine.shape, 2), np.float32)).to(device)
    truth, validating = torch.from_numpy(labels).long().to(device), torch.from_numpy(roles.validating).to(device)
    labelled = torch.cat([theirs, mine], dim=1)

    optimiser = torch.optim.Adam(network.parameters(), settings.rate, fused=True)
    losses = torch.zeros(settings.batches, len(LOSSES), device=device)
    best: tuple[tuple[float, float], dict[str, Tensor]] | None = None
    for batch in range(settings.batches):
        optimiser.param_groups[0]["lr"] = settings.rate * (1 + settings.decay * batch) ** -settings.decay_power
        varied = [feed.varied(mine[batch], chance[batch])] if len(roles.mine) else []
        with mixed_precision(device):
            latents = network.train().extractor(
                torch.cat([feed.plain(theirs[batch]), *varied, feed.plain(unlabelled[batch])])
            )
        known, unknown = latents.float().tensor_split([labelled.shape[1]])
        classes = cross_entropy(network.scores(known), truth[labelled[batch]])  # equation 2
        minimax = minimax_entropy(network.classify, unknown)  # equation 3
        optimiser.zero_grad()
        (classes + settings.entropy_weight * minimax).backward()
        optimiser.step()
        losses[batch] = torch.stack([classes, -minimax]).detach()

        done = batch + 1
        if done % BATCHES_A_CHECK == 0 or done == settings.batches:
            if len(validating):
                merit = _merit(network, feed.plain(validating), truth[validating])
                best = (merit, deepcopy(network.state_dict())) if best is None or merit > best[0] else best
            means = losses[:done][-BATCHES_A_CHECK:].mean(0).tolist()
            progress(Update(done / settings.batches, losses=dict(zip(LOSSES, means, strict=True))))
        elif device.type == "cpu":  # A whole encoder's step takes seconds there, and can be cancelled.
            progress(Update(done / settings.batches))
    if best:
        network.load_state_dict(best[1])


@torch.no_grad()
def _merit(network: Danet, cases: Tensor, truth: Tensor) -> tuple[float, float]:
    """Return the accuracy and, to settle its many ties, minus the loss."""
    scores = network.scores(network.eval().extractor(cases))
    return (scores.argmax(1) == truth).float().mean().item(), -cross_entropy(scores, truth).item()
