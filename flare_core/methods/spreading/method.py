"""Two linear votes, my labels' and the partners', each weighed by how well it foretells my labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import normalize

from flare_core.cohort import UNLABELLED, Floats, Ints, Mask
from flare_core.device import threads_for
from flare_core.errors import InputError
from flare_core.methods.classical.classifier import Fitted, Projection
from flare_core.methods.classical.learners import Logistic
from flare_core.methods.classical.method import Classical
from flare_core.methods.problem import TARGET, Problem
from flare_core.methods.scaling import by_z_score
from flare_core.methods.spreading.graph import Graph, ridge_solver

MOST_NODES, MOST_LABELS, MOST_PARTNER_CASES = 2_000, 1_000, 8_000
PARTNER_RIDGE = 1.0
PARTNER_PRIOR, PARTNER_PRIOR_LABELS = 0.15, 4
"""Before any label, the partners' vote is expected to correlate so with the truth; and that is worth so many labels."""
BEST_LOCAL, HALFWAY_LABELS, LOCAL_PRIOR_LABELS = 0.9, 12, 40
"""Likewise for my own vote, which is expected to improve with its labels."""
CORRELATIONS = (0.02, 0.95)
AXES = 12  # of my site, in the latent features beside the scores


@dataclass(frozen=True, kw_only=True)
class Spreading(Classical):
    """Works in features in which each view counts the same. The model is linear, and holds no case."""

    def trainer(self, problem: Problem, seed: int) -> Callable[[Ints], Fitted]:
        views = pd.Series(problem.views)
        evenly = torch.tensor(views.map(views.value_counts()).to_numpy(np.float32)).rsqrt()
        cases = torch.from_numpy(problem.features) * evenly
        order = np.random.default_rng(seed).permutation(len(cases))
        nodes = cases[order[problem.mine[order]][:MOST_NODES]]
        with threads_for(0), torch.random.fork_rng([]):
            torch.manual_seed(seed)
            axes = torch.pca_lowrank(nodes, q=min(AXES, *nodes.shape))[2]
            axes /= (nodes @ axes).var(0, correction=0).sum().sqrt().clamp_min(1e-9)
        graph = cache(lambda: Graph.of(nodes))

        @cache
        def partners(content: bytes) -> Tensor:
            rows, labels = np.frombuffer(content, int).reshape(2, -1).copy()
            targets, weights = _targets(labels, problem.classes)
            root = weights.sqrt()[:, None]
            x = normalize(cases[rows], dim=1)
            return ridge_solver(root * (x - weights @ x / len(x)), PARTNER_RIDGE) @ (root * targets)

        def train(labels: Ints) -> Fitted:
            known = order[labels[order] != UNLABELLED]
            mine = _some_of_each_class(known[problem.mine[known]], labels, MOST_LABELS)
            theirs = _some_of_each_class(known[problem.domains[known] > TARGET], labels, MOST_PARTNER_CASES)
            if not len(mine) + len(theirs):
                raise InputError("This method has nothing to learn from: it needs labels of two classes.")
            taught = np.isin(np.arange(problem.classes), labels[np.append(mine, theirs)])
            targets, weights = _targets(labels[mine], problem.classes)
            worth = _worth(labels[mine], problem.patients[mine])

            def weighed(slopes: Tensor, held_out: Tensor, prior: float, prior_labels: int) -> Tensor:
                trust = (worth * _correlation(held_out, targets, weights) + prior_labels * prior) / (
                    worth + prior_labels
                )
                return _as_log_odds(slopes, nodes, float(np.clip(trust, *CORRELATIONS)), int(taught.sum()))

            slopes = torch.zeros(len(evenly), problem.classes)
            with threads_for(0):
                if len(theirs):
                    vote = partners(np.stack([theirs, labels[theirs]]).astype(int).tobytes())
                    slopes += weighed(vote, cases[mine] @ vote, PARTNER_PRIOR, PARTNER_PRIOR_LABELS)
                if len(mine) and len(nodes) > 1:
                    expected = BEST_LOCAL * worth / (worth + HALFWAY_LABELS)
                    slopes += weighed(*graph().spread(cases[mine], targets, weights), expected, LOCAL_PRIOR_LABELS)
                midpoint = weights @ (cases[mine] @ slopes) / max(len(mine), 1)
                latent = torch.cat(
                    [
                        slopes[:, torch.from_numpy(taught)],
                        axes,
                    ],
                    dim=1,
                )
            counts = np.bincount(problem.domains[theirs], minlength=1 + len(problem.sources))[1:]
            return _fitted(
                (evenly[:, None] * latent).double().numpy(),
                taught,
                offsets=-worth / (worth + HALFWAY_LABELS) * midpoint.double().numpy()[taught],
                source_weights=counts / max(counts.sum(), 1),
            )

        return train


def _some_of_each_class(rows: Ints, labels: Ints, most: int) -> Ints:
    places = pd.Series(labels[rows]).groupby(labels[rows]).cumcount().to_numpy()
    return rows[places.argsort(kind="stable")[:most]]


def _targets(labels: Ints, classes: int) -> tuple[Tensor, Tensor]:
    """Return each case's centred class indicators, and weights with a mean of 1 by which all classes count alike."""
    indicators = torch.eye(classes)[labels]
    counts = indicators.sum(0)
    present = (counts > 0) / (counts > 0).sum().clamp_min(1)
    return indicators - present, len(labels) * (present / counts.clamp_min(1))[labels]


def _worth(labels: Ints, patients: Ints) -> float:
    """Return how many labels, in even classes and of a patient each, would tell as much."""
    counts = pd.Series(patients).groupby(labels).nunique().to_numpy()
    return len(counts) ** 2 / (1 / counts).sum() if len(counts) else 0.0


def _correlation(scores: Tensor, targets: Tensor, weights: Tensor) -> float:
    centred = scores - weights @ scores / max(len(scores), 1)
    both, own, theirs = (weights @ (a * b).sum(1) for a, b in ((centred, targets), (centred,) * 2, (targets,) * 2))
    return float(both / (own * theirs).sqrt().clamp_min(1e-12))


def _as_log_odds(slopes: Tensor, cases: Tensor, correlation: float, classes: int) -> Tensor:
    """Scale a vote to the log-likelihoods of a normal score that correlates so with the class."""
    spread = ((cases @ slopes).square().sum(1).mean() / max(classes - 1, 1)).sqrt().clamp_min(1e-12)
    return slopes / spread * classes**0.5 * correlation / (1 - correlation**2)


def _fitted(latent: Floats, taught: Mask, *, offsets: Floats, source_weights: Floats) -> Fitted:
    """The first latent features are the scores themselves."""
    classes = int(taught.sum())
    return Fitted(
        learner=Logistic(np.eye(classes, latent.shape[1]), np.zeros(classes)),
        projection=Projection(np.zeros((2, len(latent))), np.stack([latent, latent])),
        taught=taught,
        offsets=offsets,
        sharpness=np.ones(1),
        source_weights=source_weights,
    )


METHOD = Spreading(scaling=by_z_score)
