"""Where training runs."""

import gc
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeVar

import torch

from flare_core.errors import InputError, listing

T = TypeVar("T")

DEVICES = ("auto", "cpu", "cuda", "mps")

HEAVY_STEP = 5e7
"""Multiplications in a step's forward pass. Below this, starting an operation takes longer than doing it."""

SIGNS_OF_A_FULL_GPU = ("out of memory", "_ALLOC_FAILED")
"""Only PyTorch's own CUDA allocator raises `OutOfMemoryError`; the driver, MPS, cuBLAS and cuDNN say it in words."""
GPU_FULL = "The GPU ran out of memory. Close other programs that use it, or choose the device 'auto' or 'cpu'."


def choose_device(wanted: str, *, step_size: float) -> torch.device:
    """Return the device that was asked for or, with "auto", a GPU if there is one and the steps are heavy."""
    if wanted not in DEVICES:
        raise InputError(f"There is no device '{wanted}'. Choose one of {listing(DEVICES)}.")
    if wanted == "cpu" or (wanted == "auto" and step_size < HEAVY_STEP):
        return torch.device("cpu")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if wanted == "auto":
        return torch.device(next(name for name in present if present[name]))
    if not present[wanted]:
        raise InputError(f"PyTorch finds no '{wanted}' device on this computer. Choose 'auto' or 'cpu'.")
    return torch.device(wanted)


def on_device(wanted: str, work: Callable[[torch.device], T], *, step_size: float) -> T:
    """Return `work(device)`. If the GPU runs out of memory, "auto" starts again on the CPU; others are refused."""
    device = choose_device(wanted, step_size=step_size)
    try:
        return work(device)
    except RuntimeError as error:
        is_full = isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in SIGNS_OF_A_FULL_GPU)
        if device.type == "cpu" or not is_full:
            raise
    gc.collect()  # Past the `except`, since the error's frames hold the tensors.
    torch.cuda.empty_cache()
    if wanted != "auto":
        raise InputError(GPU_FULL)
    return work(torch.device("cpu"))


def device_name(device: torch.device) -> str:
    """Name a device for the user."""
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} (CUDA)"
    return "Apple GPU (MPS)" if device.type == "mps" else "CPU"


def has_bfloat16(device: torch.device) -> bool:
    """Say whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return device.type == "cpu" and native is not None and bool(native())


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    """Compute in bfloat16 where the hardware does."""
    return torch.autocast(device.type, torch.bfloat16) if has_bfloat16(device) else nullcontext()


@contextmanager
def threads_for(step_size: float) -> Iterator[None]:
    """Keep light steps on one thread: more gain nothing, and stall whenever another program takes a core."""
    threads = torch.get_num_threads()
    torch.set_num_threads(threads if step_size >= HEAVY_STEP else 1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
