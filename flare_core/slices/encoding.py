"""Squares to features: each stage's channels, averaged over the slice. This module loads PyTorch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np
import torch

from flare_core.cohort import Floats
from flare_core.device import HEAVY_STEP, mixed_precision, on_device, threads_for
from flare_core.slices.encoder import Encoder, load_encoder
from flare_core.slices.pictures import SIDE_PX, Pixels
from flare_core.slices.weights import Weights

CPU_BATCH, GPU_BATCH = 4, 64  # On a CPU, few enough to stay in its cache.


def encode(weights: Weights, squares: Pixels, device: str) -> Floats:
    """Return (slices, features) of (slices, 256, 256)."""
    return on_device(device, partial(_encode, weights, squares), step_size=HEAVY_STEP)


def stage_widths(weights: Weights) -> list[int]:
    """Return how many features each stage gives."""
    with threads_for(0):
        return [stage.shape[1] for stage in load_encoder(weights).maps(torch.zeros(1, SIDE_PX, SIDE_PX))]


def _encode(weights: Weights, squares: Pixels, device: torch.device) -> Floats:
    encoder, on_cpu = _placed(weights, device), device.type == "cpu"

    def pooled(batch: torch.Tensor) -> torch.Tensor:
        with torch.inference_mode(), mixed_precision(device):
            return torch.cat([stage.mean((2, 3)) for stage in encoder.maps(batch)], dim=1)

    batches: Sequence[torch.Tensor] = torch.from_numpy(squares).split(CPU_BATCH if on_cpu else GPU_BATCH)
    # A batch a core: threads that share one batch wait for each other at every layer.
    with ThreadPoolExecutor(torch.get_num_threads() if on_cpu else 1) as pool, threads_for(0):
        return np.asarray(torch.cat(list(pool.map(pooled, batches))).cpu())


@lru_cache(maxsize=1)
def _placed(weights: Weights, device: torch.device) -> Encoder:
    return load_encoder(weights).folded().to(device)
