"""Words for the failures that a user can do something about."""

import errno

from flare_core.errors import InputError
from flare_core.files import DISK_FULL, disk_is_full

OUT_OF_MEMORY = "The computer ran out of memory. Close other programs, or use fewer cases, and try again."


def explain(error: Exception) -> str | None:
    """Word a failure, if it is a known one. Only an InputError's text is shown; any other may hold patient data."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError):
        return DISK_FULL if disk_is_full(error) else OUT_OF_MEMORY if error.errno == errno.ENOMEM else None
    torch_is_out = isinstance(error, RuntimeError) and ("out of memory" in str(error) or "CPUAllocator" in str(error))
    return OUT_OF_MEMORY if isinstance(error, MemoryError) or torch_is_out else None
