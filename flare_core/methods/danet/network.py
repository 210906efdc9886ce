"""An extractor, L2 normalisation, and a prototype for each class."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

NEVER = -1e4  # the offset of a class that no case was labelled with


class Danet(nn.Module):
    """The extractor is a whole encoder, or one layer behind a frozen encoder's features."""

    offsets: Tensor
    temperature: Tensor

    def __init__(self, extractor: nn.Module, width: int, taught: Tensor, temperature: float) -> None:
        super().__init__()
        self.extractor = extractor
        self.prototypes = nn.Linear(width, len(taught), bias=False)
        self.register_buffer("offsets", NEVER * ~taught)
        self.register_buffer("temperature", torch.tensor([temperature]))

    def scores(self, latents: Tensor) -> Tensor:
        """Return the logits of equation 1: each prototype's product with the normalised features, over T."""
        return self.prototypes(normalize(latents, dim=-1)) / self.temperature + self.offsets

    def classify(self, latents: Tensor) -> Tensor:
        """Return (cases, classes) probabilities."""
        return self.scores(latents).softmax(-1)
