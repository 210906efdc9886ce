"""The network over a volume: a few slices to find the lungs, then every slice of the box around them."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from flare_core.ct.boxes import Box, bounding_box
from flare_core.ct.scan import WORKING_SPACING_MM, Hu, Mask
from flare_core.ct.segmentation.masks import TISSUE_HU
from flare_core.ct.segmentation.network import CONTEXT_MM, STRIDE, UNet
from flare_core.ct.segmentation.weights import load_network
from flare_core.device import HEAVY_STEP, mixed_precision, on_device
from flare_core.progress import Progress, Update, stage

SCOUT_STEP = 8
"""Slices between those that are searched for lung."""

MARGIN = 12
"""Voxels of chest wall kept around the lungs."""

LESION_LOGIT = -0.75
"""A little below even odds, at which held-out patients lost the faint rims of their lesions."""

CPU_BATCH, GPU_BATCH = 4, 32  # even, so that the same slices are mirrored
MESSAGE = "Finding lungs and lesions"

_CONTEXT = np.rint(np.array(CONTEXT_MM) / WORKING_SPACING_MM).astype(int)


def predict(hu: Hu, *, weights: Path, device: str, progress: Progress) -> tuple[Mask, Mask]:
    """Return what the network takes for lung and for lesion in a volume on the working grid."""
    return on_device(device, lambda chosen: _masks(load_network(weights, chosen), hu, progress), step_size=HEAVY_STEP)


def _masks(network: UNet, hu: Hu, progress: Progress) -> tuple[Mask, Mask]:
    lungs, lesions = np.zeros(hu.shape, bool), np.zeros(hu.shape, bool)
    box = _find_lungs(network, hu, stage(progress, 0, 0.2, MESSAGE))
    if box is not None:
        logits = _logits(network, hu, box, stage(progress, 0.2, 1, MESSAGE))
        last = len(logits) - 1
        for index, level in enumerate(range(box[0].start, box[0].stop)):
            lung, lesion = ((logits[max(index - 1, 0)] + 2 * logits[index] + logits[min(index + 1, last)]) / 4).numpy()
            lungs[level, box[1], box[2]], lesions[level, box[1], box[2]] = lung > 0, lesion > LESION_LOGIT
    return lungs, lesions


def _find_lungs(network: UNet, hu: Hu, progress: Progress) -> Box | None:
    levels = slice(min(SCOUT_STEP, len(hu)) // 2, len(hu), SCOUT_STEP)
    body = hu[levels] > TISSUE_HU
    if not body.any():
        return None
    box = (levels, *bounding_box(body, margin=MARGIN)[1:])
    found = np.zeros(hu.shape, bool)
    found[box] = (_logits(network, hu, box, progress)[:, 0] > 0).numpy()
    return bounding_box(found, margin=MARGIN) if found.any() else None


@torch.inference_mode()
def _logits(network: UNet, hu: Hu, box: Box, progress: Progress) -> Tensor:
    """Return (slices, 2, rows, columns) for a box, on the CPU.

    Every other slice is shown mirrored, so that smoothing across slices averages two views at the price of one.
    """
    device = next(network.parameters()).device
    levels, planes = np.arange(len(hu))[box[0]], hu[:, box[1], box[2]]
    rows, columns = planes.shape[1:]
    logits = torch.empty(len(levels), 2, rows, columns, device=device)
    size = CPU_BATCH if device.type == "cpu" else GPU_BATCH
    for start in range(0, len(levels), size):
        progress(Update(start / len(levels)))
        context = np.clip(levels[start : start + size, None] + _CONTEXT, 0, len(hu) - 1)
        batch = _pad(torch.from_numpy(planes[context]).to(device).float())
        batch[1::2] = batch[1::2].flip(-1)
        with mixed_precision(device):
            marked = network(batch)
        marked[1::2] = marked[1::2].flip(-1)
        logits[start : start + size] = marked[..., :rows, :columns]
    return logits.cpu()


def _pad(batch: Tensor) -> Tensor:
    rows, columns = batch.shape[2:]
    return functional.pad(batch, (0, -columns % STRIDE, 0, -rows % STRIDE), mode="replicate")
