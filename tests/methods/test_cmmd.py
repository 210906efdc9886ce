"""The CMMD against its definition, and its written-out gradient against autograd's of the paper's formula."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax

from flare_core.methods.flare.cmmd import cmmd

KERNELS = ["gaussian", "linear"]


def mean_of_gaussians(points, bandwidths):
    return np.mean([np.exp(-cdist(points, points, "sqeuclidean") / (2 * b)) for b in bandwidths], axis=0)


def feature_map(gram):
    """Return explicit features, a column a case, whose inner products are the kernel."""
    values, vectors = np.linalg.eigh(gram)
    return (vectors * np.sqrt(values.clip(min=0))).T


@given(st.integers(1, 9), st.integers(1, 9), st.integers(2, 4), st.sampled_from(KERNELS))
def test_cmmd_is_the_squared_distance_between_the_conditional_embeddings(a, b, classes, kernel):
    rng = np.random.default_rng([a, b, classes])
    latent = rng.normal(size=(a + b, 3))
    labels = np.vstack([np.eye(classes)[rng.integers(classes, size=a)], softmax(rng.normal(size=(b, classes)), 1)])
    phi = feature_map(mean_of_gaussians(latent, [1, 5, 10, 20, 40]))
    psi = labels.T if kernel == "linear" else feature_map(mean_of_gaussians(labels, [1]))
    first, second = (
        psi[:, part] @ np.linalg.inv(phi[:, part].T @ phi[:, part] + 0.1 * np.eye(size)) @ phi[:, part].T
        for part, size in ((slice(a), a), (slice(a, None), b))
    )
    tensors = map(torch.tensor, (latent, labels[:a], labels[a:]))
    assert cmmd(*tensors, tau=0.1, label_kernel=kernel) == pytest.approx(np.square(first - second).sum())


def equation_5(latent, labels, predicted, kernel):
    def gram(points, bandwidths):
        return sum((-(points[:, None] - points).square().sum(-1) / 2 / b).exp() for b in bandwidths) / len(bandwidths)

    k, y, size = gram(latent, [1, 5, 10, 20, 40]), torch.cat([labels, predicted]), len(labels)
    ridged = k + 0.1 * torch.eye(len(k), dtype=k.dtype)
    w = torch.block_diag(ridged[:size, :size].inverse(), -ridged[size:, size:].inverse())
    return torch.trace(w @ (y @ y.T if kernel == "linear" else gram(y, [1])) @ w @ k)


def batches(stack, a, b, classes, width, sd):
    rng = np.random.default_rng([a, b, classes])
    latent = rng.normal(0, sd, (*stack, a + b, width))
    latent[..., :a, :] = latent[..., rng.integers(a, size=a), :]  # Cases are drawn with replacement.
    labels = np.eye(classes)[rng.integers(classes, size=(*stack, a))]
    predicted = softmax(rng.normal(size=(*stack, b, classes)), -1)
    return torch.tensor(latent, requires_grad=True), torch.tensor(labels), torch.tensor(predicted, requires_grad=True)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(2, 4), st.sampled_from(KERNELS))
def test_stacked_batches_each_have_the_value_and_gradient_of_equation_5(a, b, classes, kernel):
    latent, labels, predicted = batches((2, 2), a, b, classes, width=3, sd=1.5)
    found = cmmd(latent, labels, predicted, tau=0.1, label_kernel=kernel).flatten()
    expected = torch.stack([equation_5(latent[at], labels[at], predicted[at], kernel) for at in np.ndindex(2, 2)])
    torch.testing.assert_close(found, expected)
    weights = torch.arange(1.0, 5).double()
    torch.testing.assert_close(
        *(torch.autograd.grad(each @ weights, [latent, predicted]) for each in (found, expected))
    )


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("sd", [0.05, 0.5, 2])
def test_single_precision_is_enough_at_the_papers_size(kernel, sd):
    latent, labels, predicted = batches((), 100, 100, 2, width=64, sd=sd)
    found = cmmd(latent.float(), labels.float(), predicted.float(), tau=0.1, label_kernel=kernel)
    expected = equation_5(latent, labels, predicted, kernel)
    assert found.item() == pytest.approx(expected.item(), rel=1e-3)
    for ours, exact in zip(
        *(torch.autograd.grad(each, [latent, predicted]) for each in (found, expected)), strict=True
    ):
        assert (ours - exact).norm() < 0.01 * exact.norm()
