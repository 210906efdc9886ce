"""FLARE's four networks (Xu et al., figure 2), stacked so that several members train as one tensor."""

from contextlib import nullcontext
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.functional import leaky_relu, normalize

from flare_core.device import mixed_precision
from flare_core.methods.flare.settings import Settings
from flare_core.methods.problem import TARGET

LEAK = 0.2
WIDE = 128  # A translator of this width is most of a step's work, and is worth computing in bfloat16.
EVERY_SOURCE = slice(None)


class Linear(nn.Module):
    """Independent linear layers, from (members, sites, n, inputs) to (members, sites, n, outputs).

    With one site, the layer is shared by as many as the input has.
    """

    def __init__(self, members: int, sites: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(members, sites, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(members, sites, 1, outputs))

    def forward(self, x: Tensor, sites: slice = EVERY_SOURCE) -> Tensor:
        weight: Tensor = self.weight
        bias: Tensor = self.bias
        if sites != EVERY_SOURCE and weight.shape[1] > 1:
            weight, bias = weight[:, sites], bias[:, sites]
        if len(x) != len(weight) or x.shape[1] < weight.shape[1]:
            return x @ weight + bias
        stacked = x.reshape(weight.shape[:2].numel(), -1, x.shape[-1])  # Sites that share a layer make one product.
        return bias.flatten(0, 1).baddbmm(stacked, weight.flatten(0, 1)).view(*x.shape[:-1], weight.shape[-1])

    @torch.no_grad()
    def draw(self, generator: torch.Generator, sd: float | Tensor | None = None) -> Self:
        """Draw the weights, the same for every member. By default, their sd follows from the number of inputs."""
        sd = max(self.weight.shape[-2], 1) ** -0.5 if sd is None else sd
        self.weight.copy_(sd * torch.randn(self.weight.shape[1:], generator=generator))
        self.bias.zero_()
        return self


class Network(nn.Module):
    """A translator D and a classifier L for each source, one extractor F, and the reconstructors R.

    Every tensor is (members, sites, cases, width). The reconstructors are linear, so all views share one layer.
    """

    def __init__(self, settings: Settings, *, members: int, sources: int, features: int, classes: int) -> None:
        super().__init__()
        self.settings = settings
        heads = max(sources, 1)
        self.translator_in = Linear(members, sources, features, settings.translator_width)
        self.translator_out = Linear(members, sources, settings.translator_width, features)
        self.extractor = Linear(members, 1, features, settings.latent_width)
        self.classifier = Linear(members, 1 if settings.one_classifier else heads, settings.latent_width, classes)
        self.reconstructor = Linear(members, 1, settings.latent_width, features)
        self.source_weights: Tensor
        self.register_buffer("source_weights", torch.full((members, heads), 1 / heads))

    @torch.no_grad()
    def initialise(self, generator: torch.Generator, *, noise_sd: Tensor) -> None:
        """Draw the first weights, given each member's input noise. A residual translator starts as the identity."""
        sd, size = self.settings.initial_sd, self.extractor.weight[0].numel()
        self.extractor.draw(generator, sd or (size * (1 + noise_sd.square()).double()).rsqrt().float())
        for layer in (self.classifier, self.reconstructor, self.translator_in, self.translator_out):
            layer.draw(generator, sd)
        if self.settings.translator_residual is not None:
            self.translator_out.weight.zero_()
            self.classifier.weight.copy_(self.classifier.weight[:, :1].clone())

    def translate(self, x: Tensor, sources: slice = EVERY_SOURCE) -> Tensor:
        """D: a source's features, made to look like the target's."""
        if not self.settings.translator_width:
            return x
        with mixed_precision(x.device) if self.settings.translator_width >= WIDE else nullcontext():
            moved = self.translator_out(leaky_relu(self.translator_in(x, sources), LEAK), sources).to(x.dtype)
        residual = self.settings.translator_residual
        return moved if residual is None else x.add(moved, alpha=residual)

    def extract(self, x: Tensor) -> Tensor:
        """F: features to the latent space."""
        return leaky_relu(self.extractor(x), LEAK)

    def embed(self, x: Tensor, domain: int) -> Tensor:
        """Take one site's features to the latent space: through D, if it is a source, and then F."""
        return self.extract(x if domain == TARGET else self.translate(x, slice(domain - 1, domain)))

    def classify(self, latent: Tensor, sources: slice = EVERY_SOURCE) -> Tensor:
        """L: each source's own probabilities."""
        if (scale := self.settings.cosine_scale) is not None:
            return (scale * normalize(latent, dim=-1) @ self.classifier.weight).softmax(-1)
        return self.classifier(latent, sources).softmax(-1)

    def vote(self, latent: Tensor) -> Tensor:
        """Equation 11: the sources' probabilities, weighted, for the cases of one site."""
        if self.settings.one_classifier:
            return self.classify(latent)
        return (self.source_weights[..., None, None] * self.classify(latent)).sum(1, keepdim=True)
