"""A heat map over its slice, in the classes' colours."""

import numpy as np
from PIL import Image, ImageColor

from flare_core.cohort import Floats
from flare_core.slices.pictures import Pixels

SIDE_PX = 512
MOST_OPACITY = 0.65


def heat_picture(square: Pixels, heat: Floats, colour_for: str, colour_against: str) -> Image.Image:
    """Tint the square that the encoder saw, padding and all. The strongest place gets the strongest tint."""
    size, smooth = (SIDE_PX, SIDE_PX), Image.Resampling.BICUBIC
    greys = np.asarray(Image.fromarray(square).resize(size, smooth))[..., None]
    pushes = np.asarray(Image.fromarray(heat.astype(np.float32)).resize(size, smooth))[..., None]
    opacity = MOST_OPACITY * (abs(pushes) / (abs(pushes).max() or 1)) ** 1.5
    tints = np.where(pushes > 0, ImageColor.getrgb(colour_for), ImageColor.getrgb(colour_against))
    return Image.fromarray((greys + opacity * (tints - greys)).round().astype(np.uint8))
