"""The six segments: each lung's clear part, its ground-glass opacity and its consolidation. None overlaps another."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pydicom.sr.coding import Code

from flare_core.ct.overlay import OUTLINE, TINTS
from flare_core.ct.scan import Labels, Lesion, Lung
from flare_core.exchange.dicom.identity import SCHEME

LUNG = Code("39607008", "SCT", "Lung")
SIDES = {Lung.RIGHT: Code("24028007", "SCT", "Right"), Lung.LEFT: Code("7771000", "SCT", "Left")}
LUNGS = {Lung.RIGHT: Code("3341006", "SCT", "Right lung"), Lung.LEFT: Code("44029006", "SCT", "Left lung")}
ANATOMY = Code("91723000", "SCT", "Anatomical Structure")
ABNORMALITY = Code("49755003", "SCT", "Morphologically Abnormal Structure")
LESIONS = {
    Lesion.GROUND_GLASS: Code("112120", "DCM", "Ground glass opacity"),
    Lesion.CONSOLIDATION: Code("consolidation", SCHEME, "Consolidation"),
}


@dataclass(frozen=True)
class Segment:
    """One lung's opacity of one kind or, with None, the rest of that lung."""

    number: int
    side: Lung
    lesion: Lesion | None

    @property
    def label(self) -> str:
        """Its name in a viewer."""
        return f"{LUNGS[self.side].meaning}, {LESIONS[self.lesion].meaning.lower() if self.lesion else 'clear part'}"

    @property
    def codes(self) -> tuple[Code, Code]:
        """Its category and its type."""
        return (ABNORMALITY, LESIONS[self.lesion]) if self.lesion else (ANATOMY, LUNGS[self.side])

    @property
    def colour(self) -> tuple[int, int, int]:
        """As on the pages."""
        return TINTS[self.lesion] if self.lesion else OUTLINE

    def volume_ml(self, features: Mapping[str, float]) -> float:
        """Return its volume as it was measured."""
        side = self.side.name.lower()
        if self.lesion:
            return features[f"volume_{self.lesion.name.lower()}_{side}_ml"]
        return features[f"volume_lung_{side}_ml"] - features[f"volume_lesion_{side}_ml"]


SEGMENTS = tuple(Segment(side + len(Lung) * (lesion or 0), side, lesion) for lesion in (None, *Lesion) for side in Lung)


def segment_numbers(lungs: Labels, lesions: Labels) -> Labels:
    """Return each voxel's segment, and 0 outside the lungs."""
    return np.where(lungs > 0, lungs + len(Lung) * lesions, 0).astype(np.uint8)
