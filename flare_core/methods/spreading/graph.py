"""My site's cases as a graph of nearest neighbours, along which labels spread (Zhou et al. 2004)."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

NEIGHBOURS, CASES_A_NEIGHBOUR = 10, 8
REACH = 0.99  # Zhou's alpha
LABEL_NOISE = 0.1  # as a share of the kernel's variance
RIDGE = 0.3  # in variances of a feature


@dataclass(frozen=True, eq=False)
class Graph:
    """All that needs no label.

    Attributes:
        nodes: (nodes, features) of length 1.
        kernel: (nodes, nodes) how much of a label at one node reaches another, centred, with a mean variance of 1.
        to_slopes: (features, nodes) turns scores at the nodes into the linear model that gives nearly the same.
    """

    nodes: Tensor
    kernel: Tensor
    to_slopes: Tensor

    @classmethod
    def of(cls, cases: Tensor) -> Self:
        """Join each of (cases, features) to those that point most nearly the same way."""
        nodes = normalize(cases, dim=1)
        nearest = (nodes @ nodes.T).fill_diagonal_(-2).topk(_neighbours(len(nodes)), dim=1).indices
        links = torch.zeros(len(nodes), len(nodes)).scatter_(1, nearest, 1)
        links = links + links.T
        evenly = links.sum(0).rsqrt()
        kernel = torch.cholesky_inverse(
            torch.linalg.cholesky(torch.eye(len(nodes)) - REACH * evenly[:, None] * links * evenly)
        )
        kernel -= kernel.mean(0)
        kernel -= kernel.mean(1, keepdim=True)
        return cls(nodes, kernel / kernel.diagonal().mean().clamp_min(1e-9), ridge_solver(nodes, RIDGE))

    def spread(self, cases: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Return (features, classes) slopes, and (cases, classes) the score that each case gets from the others.

        This is Gaussian-process regression with the graph's kernel. A case that is no node stands at its nearest.
        """
        places = (cases @ self.nodes.T).argmax(1)
        reached = self.kernel[:, places]
        inverse = torch.linalg.inv(reached[places].double() + (LABEL_NOISE / weights).diag())
        strengths = inverse @ targets.double()
        held_out = targets - (strengths / inverse.diagonal()[:, None]).float()
        return self.to_slopes @ (reached @ strengths.float()), held_out


def ridge_solver(cases: Tensor, ridge: float) -> Tensor:
    """Return (features, cases), which takes targets to a ridge regression's slopes. `ridge` is in mean variances."""
    count, width = cases.shape
    damping = ridge * cases.square().sum().clamp_min(1e-9) / width * torch.eye(min(count, width))
    if count < width:
        return torch.linalg.solve(cases @ cases.T + damping, cases).T
    return torch.linalg.solve(cases.T @ cases + damping, cases.T)


def _neighbours(nodes: int) -> int:
    return min(max(nodes // CASES_A_NEIGHBOUR, 1), NEIGHBOURS)
