"""FLARE's losses, as pure functions. Equation numbers are those of Xu et al., section III; `cmmd` has the rest.

Leading axes are batch axes throughout, so that several models and sites are scored in one call.
"""

import torch
from torch import Tensor
from torch.nn.functional import mse_loss, normalize


def with_spread(latent: Tensor, spread: float) -> Tensor:
    """Centre a batch and give it a fixed total standard deviation, so that shrinking it cannot lower the CMMD."""
    centred = latent - latent.mean(-2, keepdim=True)
    return centred * (spread * (centred.square().sum((-2, -1), keepdim=True) / latent.shape[-2] + 1e-12).rsqrt())


def class_prototypes(latent: Tensor, labels: Tensor) -> Tensor:
    """Return each class's centre on the unit sphere, (..., classes, width); zero for a class with no case.

    `labels` is one-hot, (..., n, classes), with a row of zeros for a case that does not count.
    """
    return normalize(labels.mT @ normalize(latent, dim=-1), dim=-1)


def prototype_triplet(latent: Tensor, labels: Tensor, prototypes: Tensor, *, margin: float) -> Tensor:
    """Return how much nearer each prototype is to its hardest negative than to its hardest positive (equation 4).

    A class adds nothing if it has no prototype, or if the batch holds no positive or no negative for it.
    """
    cosine = normalize(latent, dim=-1) @ prototypes.mT
    nearest_negative = cosine.masked_fill(labels > 0, -torch.inf).amax(-2)
    farthest_positive = cosine.masked_fill(labels == 0, torch.inf).amin(-2)
    return (torch.relu(nearest_negative - farthest_positive + margin) * prototypes.any(-1)).mean(-1)


def reconstruction(rebuilt: Tensor, features: Tensor, view_widths: Tensor) -> Tensor:
    """Return each case's squared error, each view's divided by its width (equations 8 and 9).

    `view_widths` holds, for each feature, the number of features in its view.
    """
    return mse_loss(rebuilt, features, reduction="none") @ view_widths.reciprocal()


def self_information(predicted: Tensor, labels: Tensor) -> Tensor:
    """Return -log p of each case's label, (..., n); 0 without a label. Its mean is the cross-entropy."""
    return -(predicted.clamp_min(1e-9).log() * labels).sum(-1)


def source_weights(source_cmmd: Tensor, prior: Tensor) -> Tensor:
    """Return the weight of each source in equations 11 and 12: the better it is fitted, the more it counts.

    The paper's prior is the same for all sources.
    """
    return normalize(prior / source_cmmd.clamp_min(1e-6), p=1, dim=-1)
