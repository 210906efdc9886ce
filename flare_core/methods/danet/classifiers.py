"""What COVID19-DANet has learnt, and its way to and from arrays."""

import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor, nn
from torch.nn.functional import normalize

from flare_core.cohort import Floats, Ints, Texts
from flare_core.device import HEAVY_STEP, mixed_precision, on_device, threads_for
from flare_core.methods.danet.feeds import read_squares
from flare_core.methods.danet.network import Danet
from flare_core.slices.encoder import Encoder
from flare_core.slices.pictures import Slice

SLICES_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class End:
    """The trained end of a frozen encoder, in double precision on the CPU.

    Attributes:
        sharpness: The factor on the scores that calibrates the probabilities.
    """

    network: Danet
    source_weights: Floats
    sharpness: float = 1.0

    def embed(self, features: Floats, domain: int) -> Floats:
        with threads_for(0):
            return normalize(self.network.extractor(torch.from_numpy(features.astype(float))), dim=-1).numpy()

    def scores(self, features: Floats) -> Floats:
        """Return (cases, classes) logits, before they are calibrated."""
        with threads_for(0):
            return self.network.scores(torch.from_numpy(self.embed(features, 0))).numpy()

    def probabilities(self, features: Floats) -> Floats:
        offsets = self.network.offsets.numpy()
        return softmax(self.sharpness * (self.scores(features) - offsets) + offsets, axis=1)

    def as_linear(self, features: Floats) -> tuple[Floats, Floats]:
        """Return a factor for each case, and (classes, features): with the features, their product is the logits."""
        first, last = (weight.numpy() for weight in self.network.parameters())
        lengths = np.linalg.norm(features @ first.T, axis=1).clip(min=1e-12)
        return self.sharpness / self.network.temperature.item() / lengths, last @ first

    def arrays(self) -> dict[str, Floats]:
        weights = {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}
        return weights | {"source_weights": self.source_weights, "sharpness": np.array([self.sharpness])}


@dataclass(frozen=True, eq=False)
class Whole(End):
    """A trained encoder with its prototypes. It reads images, and remembers the latent features of each."""

    seen: dict[Slice | None, Floats] = field(default_factory=dict)

    def embed(self, features: Texts, domain: int) -> Floats:  # type: ignore[override]
        if new := [image for image in dict.fromkeys(features) if image not in self.seen]:
            latents = self._look(np.array(new), lambda encoder, greys: normalize(encoder(greys), dim=-1))
            self.seen.update(zip(new, latents, strict=True))
        width = self.network.prototypes.in_features
        return np.array([self.seen[image] for image in features], np.float32).reshape(len(features), width)

    def heat(self, images: Texts, towards: Ints, against: Ints) -> Floats:
        maps, prototypes = self._look(images, Encoder.last_map), self.network.prototypes.weight.numpy()
        lengths = np.linalg.norm(maps.mean((2, 3)), axis=1, keepdims=True)
        slopes = self.sharpness * (prototypes[towards] - prototypes[against]) / self.network.temperature.item()
        return np.einsum("ncyx,nc->nyx", maps, slopes / lengths)

    def arrays(self) -> dict[str, Floats]:
        config: Any = np.frombuffer(json.dumps(self.network.extractor.config).encode(), np.uint8)
        return super().arrays() | {"config": config}

    def _look(self, images: Texts, see: Callable[[Encoder, Tensor], Tensor]) -> Floats:
        def work(device: torch.device) -> Floats:
            encoder = self.network.extractor if device.type == "cpu" else deepcopy(self.network.extractor).to(device)
            assert isinstance(encoder, Encoder)
            parts = np.array_split(images, 1 + len(images) // SLICES_AT_ONCE)
            with mixed_precision(device):
                return torch.cat([see(encoder, torch.from_numpy(read_squares(part))) for part in parts]).cpu().numpy()

        return on_device("auto", work, step_size=HEAVY_STEP)


def finished(network: Danet, source_weights: Floats, sharpness: float = 1.0) -> End:
    """Return the classifier of a trained network."""
    network = network.cpu().eval().requires_grad_(False)
    if isinstance(network.extractor, Encoder):
        return Whole(network, source_weights, sharpness)
    return End(network.double(), source_weights, sharpness)


def restore(arrays: Mapping[str, Floats]) -> End:
    """Rebuild what `arrays` took apart."""
    weights = dict(arrays)
    shares, sharpness, config = weights.pop("source_weights"), weights.pop("sharpness"), weights.pop("config", None)
    classes, width = weights["prototypes.weight"].shape
    if config is None:
        extractor: nn.Module = nn.Linear(weights["extractor.weight"].shape[1], width, bias=False)
    else:
        extractor = Encoder(json.loads(config.tobytes()))
    found = finished(Danet(extractor, width, torch.ones(classes, dtype=torch.bool), 1.0), shares, sharpness.item())
    found.network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return found
