"""Each of the paper's losses against a naive version, written from its equation."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from flare_core.methods.flare import losses


def test_a_prototype_is_the_direction_of_the_mean_of_unit_vectors():
    latent = torch.tensor([[9.0, 0], [0, 1], [-2, 0], [5, 5]])
    labels = torch.tensor([[1.0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 0]])
    np.testing.assert_allclose(losses.class_prototypes(latent, labels), [[0.5**0.5] * 2, [-1, 0], [0, 0]], atol=1e-6)


@given(st.integers(2, 4), st.floats(0, 2), st.integers(0, 99))
def test_the_triplet_loss_takes_each_prototypes_hardest_pair(classes, margin, seed):
    rng = np.random.default_rng(seed)
    latent, labels, prototypes = rng.normal(size=(12, 3)), np.arange(12) % classes, rng.normal(size=(classes, 3))
    prototypes /= np.linalg.norm(prototypes, axis=1, keepdims=True)
    cosine = 1 - cdist(prototypes, latent, "cosine")
    terms = [max(cosine[j, labels != j].max() - cosine[j, labels == j].min() + margin, 0) for j in range(classes)]
    found = losses.prototype_triplet(*map(torch.tensor, (latent, np.eye(classes)[labels], prototypes)), margin=margin)
    assert found == pytest.approx(np.mean(terms))


def test_a_batch_of_one_class_has_no_triplet_and_a_finite_gradient():
    latent = torch.ones(3, 2, requires_grad=True)
    loss = losses.prototype_triplet(latent, torch.tensor([[1.0, 0]] * 3), torch.eye(2), margin=1)
    loss.backward()
    assert loss == 0
    assert latent.grad.isfinite().all()


def test_each_views_error_is_divided_by_its_width():
    errors = torch.tensor([[1.0, 2, 3], [3, 0, 1]])
    found = losses.reconstruction(errors, torch.zeros(2, 3), torch.tensor([1.0, 2, 2]))
    assert found.tolist() == [1 + (4 + 9) / 2, 9 + (0 + 1) / 2]


def test_source_weights_are_inverse_to_the_cmmd():
    np.testing.assert_allclose(
        losses.source_weights(torch.tensor([1.0, 2, 4]), torch.ones(3)), [4 / 7, 2 / 7, 1 / 7], 1e-6
    )


def test_a_fixed_spread_undoes_any_shrinking():
    latent = torch.randn(20, 4, generator=torch.Generator().manual_seed(0))
    spread = losses.with_spread(latent / 100 + 1, 3)
    assert spread.var(0, correction=0).sum() == pytest.approx(9, rel=1e-4)
    np.testing.assert_allclose(spread, losses.with_spread(latent, 3), atol=1e-3)
