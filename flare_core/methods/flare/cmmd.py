"""The conditional maximum mean discrepancy, equations 5 to 7 of Xu et al. Leading axes are batch axes.

The two costly gradients are written out, as autograd would take several times the products and passes over memory.
"""

from math import log
from typing import Any, Literal

import torch
from torch import Tensor
from torch.linalg import cholesky_ex, solve_ex, solve_triangular

LATENT_BANDWIDTHS = (1.0, 5.0, 10.0, 20.0, 40.0)
LABEL_BANDWIDTHS = (1.0,)
LEAST_POWER = -60.0
"""No kernel falls below 2 to this power. Far smaller numbers are denormal, and slow down every product."""

LabelKernel = Literal["gaussian", "linear"]


def cmmd(latent: Tensor, labels: Tensor, predicted: Tensor, *, tau: float, label_kernel: LabelKernel) -> Tensor:
    """Return the discrepancy between two batches, which may differ in size.

    With C = Psi (K + tau I)^-1 Phi^T for each batch, C_a - C_b is Psi W Phi^T over the two batches joined, where
    W = diag((K_a + tau I)^-1, -(K_b + tau I)^-1). Its squared norm is the trace of W L W K.

    Args:
        latent: (..., a + b, width).
        labels: (..., a, classes), one-hot, of the first batch.
        predicted: (..., b, classes), the probabilities of the second.
        tau: The ridge on each Gram matrix.
        label_kernel: With "linear", L = Y Y^T, and W meets only as many columns as there are classes.
    """
    gram, (size, classes) = gaussian_gram(latent, LATENT_BANDWIDTHS), labels.shape[-2:]
    if label_kernel == "linear":
        k_aa, _, k_bb = _blocks(gram, size)
        solved = torch.cat([solve_ex(_ridged(k_aa, tau), labels)[0], -solve_ex(_ridged(k_bb, tau), predicted)[0]], -2)
        return (solved * (gram @ solved)).sum((-2, -1))
    corners = _identity(classes, gram).expand(*predicted.shape[:-2], -1, -1)
    return _Trace.apply(gram, gaussian_gram(torch.cat([corners, predicted], -2), LABEL_BANDWIDTHS), labels, tau)


def gaussian_gram(points: Tensor, bandwidths: tuple[float, ...]) -> Tensor:
    """Return the mean over bandwidths b of exp(-|x - y|^2 / 2b), from (..., n, width) to (..., n, n)."""
    return _Gram.apply(points, bandwidths)


class _Gram(torch.autograd.Function):
    """Each point is pulled towards each other one by the kernel's slope between them."""

    @staticmethod
    def forward(ctx: Any, points: Tensor, bandwidths: tuple[float, ...]) -> Tensor:
        products = points @ points.mT
        half_norms = products.diagonal(0, -2, -1)[..., None] / 2
        exponent = products.sub_(half_norms).sub_(half_norms.mT)
        gram, slope = torch.zeros_like(exponent), torch.zeros_like(exponent)
        for bandwidth in bandwidths:
            kernel = (exponent * (1 / bandwidth / log(2))).clamp_(LEAST_POWER, 0).exp2_()
            gram.add_(kernel, alpha=1 / len(bandwidths))
            slope.add_(kernel, alpha=1 / len(bandwidths) / bandwidth)
        ctx.save_for_backward(points, slope)
        return gram

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        points, slope = ctx.saved_tensors
        pull = (gradient + gradient.mT).mul_(slope)
        return (pull @ points).addcmul_(pull.sum(-1, keepdim=True), points, value=-1), None


class _Trace(torch.autograd.Function):
    """The trace of W L W K, from K and from the label kernel over the classes followed by the second batch.

    Call that kernel's blocks G, P^T and L_bb, and the ridged inverses A and B. The first batch's labels Y are one-hot,
    so L_aa = Y G Y^T and L_ab = Y P^T. With U = A Y and V = B P, which have a column a class, the trace is
    <U, K_aa U G - 2 K_ab V> + <B L_bb B, K_bb>, and only B is ever formed.
    """

    @staticmethod
    def forward(ctx: Any, gram: Tensor, label_gram: Tensor, labels: Tensor, tau: float) -> Tensor:
        (k_aa, k_ab, k_bb), (g, p_t, l_bb) = _blocks(gram, labels.shape[-2]), _blocks(label_gram, labels.shape[-1])
        factor_a, factor_b = cholesky_ex(_ridged(k_aa, tau))[0], cholesky_ex(_ridged(k_bb, tau))[0]
        root = solve_triangular(factor_b, _identity(k_bb.shape[-1], gram), upper=False)
        b = root.mT @ root
        u, v, blb = _solve(factor_a, labels), b @ p_t.mT, b @ l_bb @ b
        ug, across = u @ g, k_ab @ v
        within = k_aa @ ug

        back, bkb = b @ (k_ab.mT @ u), b.sub(b @ b, alpha=tau)  # B K_bb = I - tau B
        by_aa = ug.sub(_solve(factor_a, within - across), alpha=2) @ u.mT
        by_bb = (back @ v.mT).add_(b @ blb, alpha=tau).mul_(2).sub_(blb)
        ctx.save_for_backward(_joined(by_aa, -2 * u @ v.mT, by_bb), _joined(0 * g, -2 * back.mT, bkb))
        return (u * within.sub(across, alpha=2)).sum((-2, -1)) + (blb * k_bb).sum((-2, -1))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient[..., None, None] * each for each in ctx.saved_tensors), None, None


def _blocks(symmetric: Tensor, size: int) -> tuple[Tensor, Tensor, Tensor]:
    return symmetric[..., :size, :size], symmetric[..., :size, size:], symmetric[..., size:, size:]


def _joined(*blocks: Tensor) -> Tensor:
    """Undo `_blocks`, with zeros for the one that it leaves out."""
    first, last = blocks[0].shape[-1], blocks[-1].shape[-1]
    whole = blocks[0].new_zeros(*blocks[0].shape[:-2], first + last, first + last)
    for place, block in zip(_blocks(whole, first), blocks, strict=True):
        place.copy_(block)
    return whole


def _identity(size: int, like: Tensor) -> Tensor:
    return torch.eye(size, dtype=like.dtype, device=like.device)


def _ridged(gram: Tensor, tau: float) -> Tensor:
    return gram.add(_identity(gram.shape[-1], gram), alpha=tau)


def _solve(factor: Tensor, columns: Tensor) -> Tensor:
    """Solve by a Cholesky factor. `cholesky_solve` can wait for the host to check for errors."""
    return solve_triangular(factor.mT, solve_triangular(factor, columns, upper=False), upper=True)
