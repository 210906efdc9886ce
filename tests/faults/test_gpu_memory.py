"""A GPU that runs out of memory, simulated: PyTorch is told that there is one, and work on it raises."""

import numpy as np
import pytest
import torch

import flare_core
from flare_core.ct.segmentation import inference
from flare_core.ct.segmentation.card import WEIGHTS
from flare_core.device import HEAVY_STEP, on_device
from flare_core.errors import InputError
from flare_core.methods.flare.training import Training
from flare_core.progress import silent

FULL = [
    torch.OutOfMemoryError("Tried to allocate 2.00 GiB."),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("MPS backend out of memory (MPS allocated: 9.01 GB)"),
]


@pytest.fixture(autouse=True)
def gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


def failing(error, on="cuda"):
    def work(device):
        if device.type == on:
            raise error
        return device.type

    return work


@pytest.mark.parametrize("error", FULL)
def test_auto_goes_on_with_the_cpu_and_a_named_gpu_is_refused(error):
    assert on_device("auto", failing(error), step_size=HEAVY_STEP) == "cpu"
    with pytest.raises(InputError, match="GPU ran out of memory"):
        on_device("cuda", failing(error), step_size=HEAVY_STEP)


@pytest.mark.parametrize(("error", "device"), [(RuntimeError("shapes differ"), "cuda"), (FULL[0], "cpu")])
def test_other_faults_are_not_blamed_on_the_gpu(error, device):
    with pytest.raises(RuntimeError):
        on_device(device, failing(error, on=device), step_size=HEAVY_STEP)


def test_a_scan_gets_the_same_masks_as_on_the_cpu(monkeypatch):
    hu = np.full((12, 48, 48), 40, np.int16)
    hu[:, 10:38, 6:20] = hu[:, 10:38, 28:42] = -850
    expected = inference.predict(hu, weights=WEIGHTS, device="cpu", progress=silent)
    load = inference.load_network
    monkeypatch.setattr(inference, "load_network", lambda path, device: failing(FULL[0])(device) and load(path, device))
    assert expected[0].any()
    assert np.array_equal(inference.predict(hu, weights=WEIGHTS, device="auto", progress=silent), expected)


def test_adapting_gets_the_same_model_as_on_the_cpu(make_cohort, monkeypatch):
    cohort, prepare = make_cohort({"mine": 20, "partner": 30}), Training.__init__
    expected = flare_core.adapt(cohort, target="mine", device="cpu").probabilities(cohort)

    def cramped(*arguments, seed, device):
        failing(FULL[0])(device)
        prepare(*arguments, seed=seed, device=device)

    monkeypatch.setattr(Training, "__init__", cramped)
    with pytest.raises(InputError, match="GPU ran out of memory"):
        flare_core.adapt(cohort, target="mine", device="cuda")
    monkeypatch.setattr("flare_core.device.choose_device", lambda wanted, step_size: torch.device("cuda"))
    model = flare_core.adapt(cohort, target="mine", device="auto")
    assert model.card.device == "CPU"
    np.testing.assert_array_equal(model.probabilities(cohort), expected)
