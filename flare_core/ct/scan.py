"""A CT scan and its masks.

Every image is a `SimpleITK.Image` placed in patient space (LPS, in mm), with its axes as near to LPS as they go. Its
array is (slices, rows, columns): from feet to head, from front to back, and from the patient's right to their left.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:  # Commands on tables import this module too.
    import SimpleITK as sitk

Hu = NDArray[np.int16]
Labels = NDArray[np.uint8]
Mask = NDArray[np.bool_]

AIR_HU = -1024
WORKING_SPACING_MM = 1.5


class Lung(IntEnum):
    """The values of a lung mask. Sides are the patient's."""

    RIGHT = 1
    LEFT = 2


class Lesion(IntEnum):
    """The values of a lesion mask."""

    GROUND_GLASS = 1
    CONSOLIDATION = 2


class Lobe(IntEnum):
    """The values of a lobe mask, in lungmask's order."""

    LEFT_UPPER = 1
    LEFT_LOWER = 2
    RIGHT_UPPER = 3
    RIGHT_MIDDLE = 4
    RIGHT_LOWER = 5


@dataclass(frozen=True, kw_only=True)
class Acquisition:
    """How a scan was made. Empty or None where the files do not say."""

    scanner: str = ""
    kernel: str = ""
    thickness_mm: float | None = None
    contrast: bool | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Scan:
    """A volume at the scan's own resolution.

    Attributes:
        image: 16-bit HU on a regular grid with perpendicular axes. Nothing is below `AIR_HU`.
        flags: What was mended or is doubtful, in sentences that name no patient and no file.
    """

    image: "sitk.Image"
    acquisition: Acquisition
    flags: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class GivenMasks:
    """The user's own masks, as arrays on the working image's grid. None where there is none.

    Attributes:
        lungs: Values of `Lung` if `sided`, and otherwise 1 for any lung.
        lesions: 1 for any lesion.
        lobes: Values of `Lobe`. With them, `lungs` is given too.
    """

    lungs: Labels | None = None
    sided: bool = False
    lesions: Labels | None = None
    lobes: Labels | None = None
    flags: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class Segmented:
    """A scan at the working resolution, with masks as arrays on the same grid.

    Attributes:
        image: 16-bit HU at `WORKING_SPACING_MM` on all axes.
        lungs: Values of `Lung`, lesions included.
        lesions: Values of `Lesion`, within the lungs.
        lobes: Values of `Lobe`, where the user gave them.
        flags: What is doubtful about the masks, in sentences that name no patient and no file.
    """

    image: "sitk.Image"
    lungs: Labels
    lesions: Labels
    lobes: Labels | None = None
    flags: tuple[str, ...] = ()
