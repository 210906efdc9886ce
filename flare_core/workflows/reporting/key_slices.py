"""A measured scan's most involved slices, at its own resolution, with its masks."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from flare_core.ct.overlay import LEGEND, tinted
from flare_core.errors import InputError
from flare_core.workflows.scans.viewing import CaseScan

THIRDS = ("Lower", "Middle", "Upper")
WIDTH_PX, MARGIN_MM = 640, 25
SMALL = "The scan's files cannot be read now, so this is the small picture that was kept when it was measured."


@dataclass(frozen=True)
class KeySlices:
    """JPEGs, each with its title, and how to read them."""

    pictures: list[tuple[str, bytes]]
    legend: str


def key_slices(scan: CaseScan) -> KeySlices:
    """Return the most involved axial slice of each third of the lungs, from the top, and the most involved coronal."""
    key = scan.whereabouts().measurement
    try:
        image = scan.volume(key)
    except InputError:
        if kept := scan.intake.store.get(key):
            return KeySlices([("Most involved axial and coronal slices", kept.overlay)], f"{LEGEND} {SMALL}")
        raise
    hu, masks = sitk.GetArrayViewFromImage(image), scan.preview(key).masks()
    axes = masks.axes
    spans = [_lung_span(axis, MARGIN_MM) for axis in axes]

    def picture(across: int, index: int) -> bytes:
        grid = [np.array([index]) if axis == across else span for axis, span in enumerate(spans)]
        grid[0] = grid[0][::-1]  # head up
        lungs, lesions = masks.at(grid)
        plane = tinted(hu[np.ix_(*grid)].squeeze(across), lungs.squeeze(across), lesions.squeeze(across))
        return _jpeg(plane, axes[1 - across]["spacingMm"] / axes[2]["spacingMm"])

    thirds = zip(THIRDS, np.array_split(_lung_span(axes[0], 0), len(THIRDS)), strict=True)
    axial = [(f"{name} third", picture(0, _worst(axes[0], places))) for name, places in thirds if len(places)]
    coronal = ("Coronal", picture(1, _worst(axes[1], spans[1])))
    return KeySlices([*axial[::-1], coronal], f"Each is the slice with most opacity. {LEGEND}")


def _lung_span(axis: dict[str, Any], margin_mm: float) -> NDArray[np.intp]:
    with_lung, margin = np.flatnonzero(axis["lung"]), round(margin_mm / axis["spacingMm"])
    return np.arange(max(with_lung[0] - margin, 0), min(with_lung[-1] + margin + 1, axis["size"]))


def _worst(axis: dict[str, Any], places: NDArray[np.intp]) -> int:
    return int(max(places, key=lambda place: (axis["lesion"][place], axis["lung"][place])))


def _jpeg(picture: Image.Image, pixel_aspect: float) -> bytes:
    height = max(round(WIDTH_PX * pixel_aspect * picture.height / picture.width), 1)
    picture = picture.resize((WIDTH_PX, height), Image.Resampling.BICUBIC)
    ImageDraw.Draw(picture).text((10, 6), "R", fill="white", stroke_width=2, stroke_fill="black", font_size=28)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90)
    return file.getvalue()
