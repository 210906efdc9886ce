"""The networks, equations 10 to 12, and the optimiser."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import softmax

from flare_core.device import threads_for
from flare_core.methods.flare import losses
from flare_core.methods.flare.cmmd import cmmd
from flare_core.methods.flare.networks import Network
from flare_core.methods.flare.objective import FlareTraining
from flare_core.methods.flare.optimiser import Optimiser
from flare_core.methods.flare.settings import FEW_LABELS, PAPER
from flare_core.methods.problem import pose
from flare_core.progress import silent

SMALL = replace(PAPER, translator_width=5, latent_width=4, batch=6, labelled_batch=3, initial_sd=0.5)
CPU = torch.device("cpu")


def layer(linear, x, site=0):
    return x @ linear.weight[0, site].detach().numpy() + linear.bias[0, site].detach().numpy()


def leaky(x):
    return np.where(x > 0, x, 0.2 * x)


@pytest.mark.parametrize("sources", [1, 3])
def test_the_objective_is_equation_12_and_with_one_source_equation_10(make_cohort, sources):
    cohort = make_cohort({"mine": 10} | {f"source {index}": 12 for index in range(sources)}, features=6)
    problem = pose(cohort, "mine", SMALL.scaling)
    training = FlareTraining(problem, problem.labels[None], np.ones(sources), SMALL, seed=0, device=CPU)
    network, batches = training.network, []
    training.source_cmmd += torch.arange(sources)
    with torch.no_grad():
        training.begin(SMALL.triplet_from_epoch)
    draw = training.inputs
    training.inputs = lambda rows: batches.append(rows[0].numpy()) or draw(rows)
    found = training.target_loss() + training.source_loss()

    weights = 1 / (1 + np.arange(sources))
    weights /= weights.sum()

    def terms(x, rows, size, predict):
        latent = leaky(layer(network.extractor, x))
        labels = np.eye(2)[problem.labels[rows]]
        parts = latent, labels[:size], predict(latent[size:])
        discrepancy = cmmd(*(torch.tensor(part).double() for part in parts), tau=0.1, label_kernel="gaussian")
        errors = np.square(layer(network.reconstructor, latent) - x)
        by_case = sum(errors[:, np.array(problem.views) == view].mean(axis=1) for view in set(problem.views))
        return latent, labels, float(discrepancy), by_case

    def vote(latent):
        return sum(weight * softmax(layer(network.classifier, latent, e), 1) for e, weight in enumerate(weights))

    (rows,), by_source = batches
    _, _, fit, errors = terms(problem.features[rows], rows, 3, vote)
    expected = 10 * fit + 0.002 * (errors[:3].mean() + errors[3:].mean())
    for e, rows in enumerate(by_source):
        x = layer(network.translator_out, leaky(layer(network.translator_in, problem.features[rows], e)), e)
        latent, labels, fit, errors = terms(x, rows, 6, lambda z, e=e: softmax(layer(network.classifier, z, e), 1))
        triplet = losses.prototype_triplet(
            torch.tensor(latent), torch.tensor(labels), training.prototypes[0, 0], margin=0
        )
        expected += 10 / sources * fit + 100 * weights[e] * float(triplet) + 0.002 / sources * errors.mean()
    assert found.item() == pytest.approx(expected, rel=1e-4)


def test_the_residual_translator_starts_as_the_identity():
    network = Network(FEW_LABELS, members=2, sources=3, features=5, classes=2)
    network.initialise(torch.Generator().manual_seed(0), noise_sd=torch.zeros(()))
    x = torch.arange(120.0).view(2, 3, 4, 5)
    assert torch.equal(network.translate(x), x)


def test_a_wide_translator_has_nearly_the_gradient_of_double_precision_in_whatever_precision_it_runs():
    network, generator = Network(PAPER, members=1, sources=2, features=30, classes=2), torch.Generator().manual_seed(0)
    network.initialise(generator, noise_sd=torch.zeros(()))
    x = torch.randn(1, 2, 50, 30, generator=generator)
    layers = [network.translator_in.weight, network.translator_out.weight]
    first, second = (weight.detach().double().requires_grad_() for weight in layers)
    plain = torch.nn.functional.leaky_relu(x.double() @ first, 0.2) @ second
    found = torch.autograd.grad(network.translate(x).square().sum(), layers)
    for ours, exact in zip(found, torch.autograd.grad(plain.square().sum(), [first, second]), strict=True):
        assert (ours - exact).norm() < 0.03 * exact.norm()


def test_the_optimiser_steps_as_pytorchs_amsgrad():
    ours = Network(SMALL, members=1, sources=1, features=3, classes=2)
    ours.initialise(torch.Generator().manual_seed(0), noise_sd=torch.zeros(()))
    theirs, optimiser = copy.deepcopy(ours), Optimiser(ours, torch.nn.Module(), SMALL)
    groups = [{"params": [p], "lr": 2e-5 if "extractor" in name else 2e-4} for name, p in theirs.named_parameters()]
    reference = torch.optim.Adam(groups, betas=(0.5, 0.999), amsgrad=True)
    for step in range(6):
        x = torch.full((1, 1, 2, 3), 10.0**-step)
        optimiser.step(ours.classifier(ours.extract(x)).square().sum())
        reference.zero_grad()
        theirs.classifier(theirs.extract(x)).square().sum().backward()
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-7, rtol=0)


def test_a_member_learns_nothing_from_labels_that_only_another_member_has(make_cohort):
    problem = pose(make_cohort({"mine": 20, "partner": 40}), "mine", FEW_LABELS.scaling)
    fewer = problem.labels_without(np.arange(60) < 8)
    flipped = np.where(np.arange(60) < 8, 1 - problem.labels, problem.labels)
    with threads_for(0):
        first, second = (
            FlareTraining(problem, np.stack([fewer, other]), np.ones(1), FEW_LABELS, seed=0, device=CPU).run(silent)
            for other in (problem.labels, flipped)
        )
    assert torch.equal(first.extractor.weight[0], second.extractor.weight[0])
    assert not torch.equal(first.extractor.weight[1], second.extractor.weight[1])
