"""No training step waits for the host. This needs no GPU: the CPU plays it, and the meta device plays the host.

A tensor that is made without naming a device then lands on the wrong one, as it would beside a GPU.
"""

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.gpu_work import train_danet
from flare_core.methods.danet.feeds import Features
from flare_core.methods.danet.network import Danet
from flare_core.methods.danet.settings import Settings
from flare_core.methods.danet.training import Roles, train
from flare_core.methods.flare.ablations import PARTS
from flare_core.methods.flare.method import FLARE
from flare_core.methods.problem import pose
from flare_core.methods.registry import METHODS, find_method
from flare_core.methods.variants import vary
from flare_core.slices.encoder import load_encoder
from flare_core.slices.weights import Weights

NEURAL = [name for name, entry in METHODS.items() if entry.place.startswith(("flare", "neural"))]
TRANSFERS = {"tolist", "numpy", "__array__", "cpu", "tensor", "as_tensor", "new_tensor"}
WAITS = {"_linalg_check_errors", "cholesky_inverse", "cholesky_solve", "lift_fresh"}
CPU = torch.device("cpu")


class Calls(TorchFunctionMode):
    def __init__(self, trips):
        self.trips = trips

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function.__name__ in TRANSFERS:
            self.trips.append(function.__name__)
        return function(*args, **kwargs or {})


class Kernels(TorchDispatchMode):
    """Sees the backward pass too, and what PyTorch's own functions are made of."""

    def __init__(self, trips):
        super().__init__()
        self.trips = trips

    def __torch_dispatch__(self, kernel, types, args=(), kwargs=None):
        name, result = kernel.overloadpacket.__name__, kernel(*args, **kwargs or {})
        tensors = [each for each in tree_leaves((args, result)) if isinstance(each, torch.Tensor)]
        reads = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(kernel.tags)
        if name.startswith("index"):
            reads = any(each.dtype == torch.bool for each in tensors[1:])
        if reads or name in WAITS or any(each.is_meta for each in tensors):
            self.trips.append(name)
        return result


@contextmanager
def round_trips():
    trips = []
    with torch.device("meta"), Calls(trips), Kernels(trips):
        yield trips


@pytest.fixture(scope="module")
def problem(make_cohort):
    return pose(make_cohort({"mine": 20, "partner": 30, "other": 30}, features=8), "mine", FLARE.scaling)


@pytest.mark.parametrize(
    "trip",
    [
        lambda x: x.sum().item(),
        lambda x: bool(x.any()),
        lambda x: x.tolist(),
        lambda x: x[x > 0],
        lambda x: x.unique(),
        lambda x: x[[0, 1]],
        lambda x: torch.linalg.inv(x),
        lambda x: torch.eye(2),
        lambda x: torch.from_numpy(np.ones(2)),
    ],
)
def test_each_kind_of_trip_is_seen(trip):
    x = torch.eye(2)
    with round_trips() as trips:
        trip(x)
    assert trips


@pytest.mark.parametrize("name", [*NEURAL, *PARTS])
def test_an_epoch_of_all_folds_fetches_only_its_report(problem, name):
    method = vary(FLARE, {"part": name}) if name in PARTS else find_method(name)
    settings = replace(method.settings, epochs=2, steps_per_epoch=1, boost_chance=1, triplet_from_epoch=1)
    problem = problem if method.training.uses_sources else problem.without_sources()
    folds = np.stack([problem.labels, problem.labels_without(np.arange(80) < 6)])
    training = method.training(problem, folds, np.ones(len(problem.sources)), settings, seed=0, device=CPU)
    with round_trips() as trips:
        training.run(lambda update: trips.append("report"))
    assert trips[: 4 * training.stages] == ["tolist", "report"] * 2 * training.stages


@pytest.mark.parametrize("whole", [False, True])
def test_danet_fetches_nothing_between_its_checks(problem, tiny_encoder, whole):
    watch, seen, settings = round_trips(), [], Settings(batches=3)

    def watch_the_second_batch(update):
        if update.fraction == 1 / 3:
            seen.append(watch.__enter__())
        elif update.fraction == 2 / 3:
            watch.__exit__(None, None, None)

    if whole:
        train_danet(deepcopy(load_encoder(Weights.find(tiny_encoder))), "cpu", settings, watch_the_second_batch)
    else:
        random = np.random.default_rng(0)
        roles = Roles.of(problem, problem.labels, settings.shots, random)
        network = Danet(torch.nn.Linear(8, 4), 4, torch.ones(2, dtype=torch.bool), settings.temperature)
        train(
            network, Features(problem, roles.mine, CPU), problem.labels, roles, settings, random, watch_the_second_batch
        )
    assert seen == [[]]
