"""What the viewer shows of a scan before its files are decoded: one slice, the masks, and their area in each slice."""

import gzip
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

from flare_core.ct.boxes import bounding_box
from flare_core.ct.scan import Labels, Segmented
from flare_core.packing import Format

PREVIEW_FILE = Format("FLARE preview", version=1)
HALF_UP = 0.5 + 1e-6  # A 3 mm slice lies just between two of the masks': rounding errors must not choose.
LESION_SHIFT = 2  # A label holds a `Lung` in its two lowest bits, and a `Lesion` above them.


@dataclass(frozen=True, eq=False)
class Masks:
    """A preview's masks, on a grid of their own. `axes` are those of its header, and tie that grid to the scan's."""

    axes: list[dict[str, Any]]
    lungs: Labels
    lesions: Labels

    def at(self, grid: Sequence[NDArray[np.intp]]) -> tuple[Labels, Labels]:
        """Return the lungs and the lesions at some of the scan's slices, rows and columns."""
        nearest = np.ix_(*(np.array(axis["mask"]["at"])[places] for axis, places in zip(self.axes, grid, strict=True)))
        lungs, lesions = (np.pad(mask, (0, 1))[nearest] for mask in (self.lungs, self.lesions))  # -1 lies outside.
        return lungs, lesions

    def placed(self, labels: Labels, scan: sitk.Image) -> sitk.Image:
        """Return labels of the masks' grid as an image in the scan's patient space."""
        image = sitk.GetImageFromArray(labels)
        first, step = (np.array([axis["mask"][name] for axis in self.axes[::-1]]) for name in ("first", "step"))
        image.SetOrigin(scan.TransformContinuousIndexToPhysicalPoint(first - (HALF_UP - 0.5) * step))
        image.SetSpacing(step * scan.GetSpacing())
        image.SetDirection(scan.GetDirection())
        return image


@dataclass(frozen=True)
class Preview:
    """A scan's preview.

    Attributes:
        body: Gzipped, for `assets/viewer/scan.js`: the length of a JSON header, the header, the opening axial slice
            as 16-bit HU, and the labels. Numbers are little-endian, and axes are (slices, rows, columns).
        fingerprint: Of the volume that the masks were made for.
    """

    body: bytes
    fingerprint: str

    @classmethod
    def of(cls, image: sitk.Image, segmented: Segmented) -> Self:
        """Make the preview of an image at its own resolution, with the masks of its working image."""
        box = bounding_box(segmented.lungs, margin=1)
        lungs, lesions = segmented.lungs[box], segmented.lesions[box]
        corner = segmented.image.TransformIndexToPhysicalPoint([span.start for span in box[::-1]])
        first = image.TransformPhysicalPointToContinuousIndex(corner)[::-1]
        hu, axes = sitk.GetArrayViewFromImage(image), []
        for axis, spacing_mm in enumerate(image.GetSpacing()[::-1]):
            step = segmented.image.GetSpacing()[2 - axis] / spacing_mm
            nearest = np.floor((np.arange(hu.shape[axis]) - first[axis]) / step + HALF_UP).astype(int)
            nearest[(nearest < 0) | (nearest >= lungs.shape[axis])] = -1
            others = tuple({0, 1, 2} - {axis})
            lung, lesion = (np.append(np.count_nonzero(mask, others), 0)[nearest] for mask in (lungs, lesions))
            # Mid-lung, or the widest cut, which for sagittals avoids the heart. The worst slice would sway the reader.
            start = lung.argmax() if axis else np.searchsorted(lung.cumsum(), lung.sum() / 2)
            axes.append(
                {
                    "size": hu.shape[axis],
                    "spacingMm": spacing_mm,
                    "opening": int(start),
                    "lung": lung.tolist(),
                    "lesion": lesion.tolist(),
                    "mask": {"size": lungs.shape[axis], "first": first[axis], "step": step, "at": nearest.tolist()},
                }
            )
        tilt = np.degrees(np.arccos(min(1.0, *image.GetDirection()[::4])))
        header = json.dumps({"axes": axes, "tiltDegrees": round(tilt)}).encode()
        opening = hu[axes[0]["opening"]].astype("<i2")
        parts = (
            len(header).to_bytes(4, "little"),
            header,
            opening.tobytes(),
            (lungs | lesions << LESION_SHIFT).tobytes(),
        )
        return cls(gzip.compress(b"".join(parts), compresslevel=3, mtime=0), fingerprint(image))

    def masks(self) -> Masks:
        """Read the masks back."""
        body = gzip.decompress(self.body)
        axes = json.loads(body[4 : 4 + int.from_bytes(body[:4], "little")])["axes"]
        shape = [axis["mask"]["size"] for axis in axes]
        lesions, lungs = np.divmod(np.frombuffer(body[-np.prod(shape) :], np.uint8).reshape(shape), 1 << LESION_SHIFT)
        return Masks(axes, lungs, lesions)

    def pack(self) -> bytes:
        """Return the content of its file."""
        return PREVIEW_FILE.pack({"fingerprint": self.fingerprint}, {"body": np.frombuffer(self.body, np.uint8)})

    @classmethod
    def unpack(cls, content: bytes) -> Self:
        """Read the content of its file."""
        header, arrays = PREVIEW_FILE.unpack(content, "This scan's preview")
        return cls(arrays["body"].tobytes(), header["fingerprint"])


def fingerprint(image: sitk.Image) -> str:
    """Return a text that changes with a volume's grid and with any of its values."""
    spacing_mm = np.round(image.GetSpacing(), 3).tolist()
    return f"{image.GetSize()} {spacing_mm} {zlib.crc32(sitk.GetArrayViewFromImage(image).data):08x}"
