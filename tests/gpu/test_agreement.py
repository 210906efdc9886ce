"""A GPU gives what the CPU gives. These tests skip without one."""

from copy import deepcopy

import numpy as np
import pytest
import torch

from benchmarks.gpu_work import fit_folds, synthetic_chest, synthetic_slices, train_danet
from flare_core.ct.segmentation.card import WEIGHTS
from flare_core.ct.segmentation.inference import predict
from flare_core.evaluation.assessment import hide_labels
from flare_core.methods.danet.settings import Settings
from flare_core.methods.flare.cmmd import cmmd
from flare_core.methods.problem import pose
from flare_core.methods.registry import METHODS, find_method
from flare_core.progress import silent
from flare_core.slices.encoder import load_encoder
from flare_core.slices.encoding import encode
from flare_core.slices.weights import Weights

pytestmark = pytest.mark.usefixtures("gpu")


@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
def test_the_cmmd_and_its_gradient(gpu, kernel):
    generator = torch.Generator().manual_seed(0)
    latent, logits = torch.randn(3, 2, 200, 64, generator=generator) / 2, torch.randn(3, 2, 100, 2, generator=generator)

    def gradient(device):
        inputs = [each.to(device).requires_grad_() for each in (latent.clone(), logits.softmax(-1))]
        labels = torch.eye(2, device=device).repeat(3, 2, 50, 1)
        found = cmmd(inputs[0], labels, inputs[1], tau=0.1, label_kernel=kernel)
        return [each.cpu() for each in (found, *torch.autograd.grad(found.sum(), inputs))]

    for theirs, ours in zip(gradient(gpu), gradient("cpu"), strict=True):
        assert (theirs - ours).norm() < 0.01 * ours.norm()


@pytest.mark.parametrize(
    "name", [name for name, entry in METHODS.items() if entry.place.startswith(("flare", "neural"))]
)
def test_training(gpu, make_cohort, name):
    """The two draw different random numbers, so only the calls can agree."""
    cohort = make_cohort({"mine": 150, "partner": 150, "second": 100}, gap=5)
    problem = pose(hide_labels(cohort, "mine", keep_per_class=15)[0], "mine", find_method(name).scaling)
    theirs, ours = (fit_folds(problem, name, 2, device).argmax(-1) for device in (gpu, "cpu"))
    assert (theirs == ours).mean() > 0.9
    assert (theirs == cohort.labels[problem.mine]).mean() > 0.8


def test_segmentation(gpu):
    hu = synthetic_chest(70)
    theirs, ours = (predict(hu, weights=WEIGHTS, device=device, progress=silent) for device in (gpu, "cpu"))
    for first, second in zip(theirs, ours, strict=True):
        assert second.sum() > 5_000
        assert 2 * (first & second).sum() / (first.sum() + second.sum()) > 0.98


def test_the_encoder(gpu, tiny_encoder):
    theirs, ours = (encode(Weights.find(tiny_encoder), synthetic_slices(70)[0], device) for device in (gpu, "cpu"))
    assert np.linalg.norm(theirs - ours) < 0.05 * np.linalg.norm(ours)


def test_danet(gpu, tiny_encoder):
    encoder, (squares, labels) = load_encoder(Weights.find(tiny_encoder)), synthetic_slices(80)
    for device in (gpu, "cpu"):
        network = train_danet(deepcopy(encoder), device, Settings(batches=60, rate=3e-3))
        calls = network.scores(network.extractor(torch.from_numpy(squares))).argmax(1)
        assert (calls.numpy() == labels).mean() > 0.9
