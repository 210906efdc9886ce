"""A pretrained network that reads squares of grey. This module loads PyTorch."""

from collections.abc import Mapping
from copy import deepcopy
from functools import lru_cache
from inspect import signature
from itertools import pairwise
from typing import Any, Self

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import interpolate

from flare_core.errors import InputError
from flare_core.slices.weights import Weights

STAGES = 5
FIRST_DEPTH = 0.4
"""How deep the first stage that is read lies. With a handful of labels, middle stages beat the last."""
TRANSFORMER_PX = 224
FOLDABLE = ("EfficientNet", "ResNet")  # whose blocks list their layers in the order in which they run


class Encoder(nn.Module):
    """Takes (slices, 256, 256) greys from 0 to 255. Calling it gives its last features, averaged over the slice."""

    network: Any
    mean: Tensor
    deviation: Tensor

    def __init__(self, config: Mapping[str, Any], pretrained: Mapping[str, Tensor] | None = None) -> None:
        import timm

        super().__init__()
        self.config, usage = dict(config), config["pretrained_cfg"]
        if config["architecture"] not in timm.list_models():  # Any other name could make timm fetch something.
            raise InputError(f"timm has no network called '{config['architecture']}'. Choose another encoder.")
        self.resized = bool(usage.get("fixed_input_size"))
        self.network = timm.create_model(config["architecture"], num_classes=0, **config.get("model_args", {}))
        for name, key in (("mean", "mean"), ("deviation", "std")):
            self.register_buffer(name, 255 * torch.tensor(usage[key])[:, None, None], persistent=False)
        if pretrained:  # less their classifier
            self.network.load_state_dict({name: pretrained[name] for name in self.network.state_dict()})
        if self.resized:
            self.network.set_input_size(TRANSFORMER_PX)
        self.network.to(memory_format=torch.channels_last)
        self.eval().requires_grad_(False)

    def forward(self, greys: Tensor) -> Tensor:
        return self.last_map(greys).mean((2, 3))

    def last_map(self, greys: Tensor) -> Tensor:
        """Return (slices, channels, rows, columns) from the network's end."""
        last, maps = self.network.forward_intermediates(self._inputs(greys), indices=1, norm=True)
        return (last if last.shape[2:] == maps[0].shape[2:] else maps[0]).float()

    def maps(self, greys: Tensor) -> list[Tensor]:
        """Return (slices, channels, rows, columns) at up to five depths, from the middle to the end."""
        between = self.network.forward_intermediates
        every_block = {"extra_blocks": True} if "extra_blocks" in signature(between).parameters else {}
        maps = between(self._inputs(greys), norm=True, intermediates_only=True, **every_block)
        depths = np.unique(np.linspace(FIRST_DEPTH * len(maps), len(maps) - 1, STAGES).astype(int))
        return [maps[depth].float() for depth in depths]

    def folded(self) -> Self:
        """Return a copy that cannot be trained but is a third quicker: each batch norm is part of its convolution."""
        copy = deepcopy(self)
        for block in list(copy.modules()) if type(self.network).__name__ in FOLDABLE else ():
            for (first, convolution), (second, norm) in pairwise(list(block.named_children())):
                if type(convolution) is nn.Conv2d and isinstance(norm, nn.BatchNorm2d):
                    setattr(block, first, nn.utils.fusion.fuse_conv_bn_eval(convolution, norm))
                    setattr(block, second, getattr(norm, "act", nn.Identity()))
        return copy

    def _inputs(self, greys: Tensor) -> Tensor:
        x = greys.to(self.mean.device)[:, None].float()
        if self.resized:
            x = interpolate(x, TRANSFORMER_PX, mode="bilinear", antialias=True)
        return ((x - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)


@lru_cache(maxsize=1)
def load_encoder(weights: Weights) -> Encoder:
    """Return the encoder on the CPU. It is shared: copy it before training it or moving it."""
    try:
        with torch.random.fork_rng([]):
            return Encoder(weights.config, load_file(weights.file))
    except (SafetensorError, KeyError, TypeError, RuntimeError, AttributeError):
        raise InputError(f"The encoder in {weights.file.parent} is damaged, or of an unknown kind.") from None
