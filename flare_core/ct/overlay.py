"""A small picture of a scan's masks: the worst axial slice beside the worst coronal one."""

import io

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageOps
from scipy.ndimage import binary_erosion

from flare_core.ct.boxes import bounding_box
from flare_core.ct.scan import Labels, Lesion, Segmented

LEGEND = "Lungs are outlined in blue, ground-glass opacity is yellow and consolidation red. R is the patient's right."
WINDOW_HU, LEVEL_HU = 1500, -600
OUTLINE = (86, 180, 233)
TINTS = {Lesion.GROUND_GLASS: (240, 228, 66), Lesion.CONSOLIDATION: (213, 94, 0)}
OPACITY = 0.45
MARGIN_VOXELS, PANEL_PX = 12, 256


def overlay(scan: Segmented) -> bytes:
    """Return a JPEG, cropped to the lungs."""
    box = bounding_box(scan.lungs, margin=MARGIN_VOXELS)
    hu, lungs, lesions = sitk.GetArrayViewFromImage(scan.image)[box], scan.lungs[box], scan.lesions[box]
    picture = Image.new("RGB", (2 * PANEL_PX, PANEL_PX))
    for axis in (0, 1):
        others = (1 - axis, 2)
        index = int((10 * (lesions > 0).sum(others) + (lungs > 0).sum(others)).argmax())
        plane = np.s_[::-1, index] if axis else np.s_[index, :]  # head up
        picture.paste(
            ImageOps.pad(tinted(hu[plane], lungs[plane], lesions[plane]), (PANEL_PX, PANEL_PX)), (axis * PANEL_PX, 0)
        )
        ImageDraw.Draw(picture).text((axis * PANEL_PX + 4, 4), "R", fill="white", stroke_width=2, stroke_fill="black")
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85)
    return file.getvalue()


def tinted(hu: NDArray[np.int16], lungs: Labels, lesions: Labels) -> Image.Image:
    """Return a slice in the lung window, with its masks as `LEGEND` says."""
    grey = 255 * ((hu - LEVEL_HU) / WINDOW_HU + 0.5).clip(0, 1)
    colours = np.repeat(grey[..., None], 3, axis=-1)
    for kind, tint in TINTS.items():
        colours[lesions == kind] += OPACITY * (tint - colours[lesions == kind])
    colours[(lungs > 0) & ~binary_erosion(lungs > 0)] = OUTLINE
    return Image.fromarray(colours.astype(np.uint8))
