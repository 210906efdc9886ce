"""How large slices, and sets of them, may be."""

from flare_core.ct.inventory import FileRef
from flare_core.errors import InputError

MOST_SLICES = 50_000  # of one site
MOST_FILE_BYTES = 100 * 10**6
LEAST_SIDE_PX, MOST_SIDE_PX = 16, 8_192
MOST_ELONGATION = 4


def check_size(size: tuple[int, int], file: FileRef) -> None:
    """Refuse a picture by its header, before any pixel is decoded."""
    if not LEAST_SIDE_PX <= min(size) <= max(size) <= min(MOST_SIDE_PX, MOST_ELONGATION * min(size)):
        raise InputError(
            f"{file} has {size[0]:,} by {size[1]:,} pixels. A slice has {LEAST_SIDE_PX} to {MOST_SIDE_PX:,} a side, "
            f"and is at most {MOST_ELONGATION} times as long as it is wide."
        )
