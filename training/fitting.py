"""The training loop."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from flare_core.ct.segmentation.network import UNet
from flare_core.device import mixed_precision
from flare_core.progress import Progress, Update, silent
from training.augmentation import augment
from training.cases import Case
from training.patches import Patches
from training.weak_labels import complete

STEPS = 4500
BATCH = 12
LEARNING_RATE = 1e-2
WEIGHT_DECAY = 0.05
WARM_UP_STEPS = 50


def fit(
    scans: Sequence[Case],
    slices: Sequence[Case],
    *,
    steps: int,
    seed: int,
    device: torch.device,
    progress: Progress = silent,
) -> UNet:
    """Train a network from scratch. On one CPU, the same seed and number of threads give the same weights."""
    torch.manual_seed(seed)
    patches = Patches([*map(complete, scans)], [*map(complete, slices)], np.random.default_rng(seed))
    network = UNet().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    # Muon takes matrices, so it is given views of the inner convolutions that share their memory.
    inner = [weight for weight in network.parameters() if weight.ndim == 4][1:-1]
    matrices = [_as_matrix(weight.detach()) for weight in inner]
    others = [weight for weight in network.parameters() if not any(weight is other for other in inner)]
    optimisers = [
        torch.optim.Muon(matrices, LEARNING_RATE, WEIGHT_DECAY, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=0, fused=True),
    ]

    for step in range(steps):
        hu, targets = (tensor.to(device) for tensor in augment(*patches.draw(BATCH)))
        with mixed_precision(device):
            logits = network(hu)
        lung = overlap_loss(logits[:, 0], targets[:, 0], targets[:, 2])
        lesion = overlap_loss(logits[:, 1], targets[:, 1], targets[:, 3])
        network.zero_grad()
        (lung + lesion).backward()
        for matrix, weight in zip(matrices, inner, strict=True):
            matrix.grad = _as_matrix(weight.grad)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, 1 - step / steps)
            optimiser.step()
        progress(Update((step + 1) / steps, "Training", {"lung": lung.item(), "lesion": lesion.item()}))
    return network.eval()


def overlap_loss(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy plus soft Dice, where the weight is not 0.

    Dice is taken over the batch and over each patch: the second gives small lesions a say beside large ones.
    """
    entropy = functional.binary_cross_entropy_with_logits(logits, target, weight)
    found = logits.sigmoid() * weight
    shared, total = 2 * (found * target).sum((1, 2)), (found + target * weight).sum((1, 2))
    batch_dice = (shared.sum() + 1) / (total.sum() + 1)
    patch_dice = ((shared + 50) / (total + 50)).mean()
    return 2 * entropy + 1 - (batch_dice + patch_dice) / 2


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).flatten(1)
