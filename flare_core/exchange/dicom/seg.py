"""Masks as a binary DICOM Segmentation, frame for frame on the source slices."""

from typing import Any

import highdicom as hd
import SimpleITK as sitk
from pydicom import Dataset
from pydicom.sr.coding import Code
from pydicom.valuerep import DSfloat

from flare_core import __version__
from flare_core.ct.dicom.stacks import geometry_of
from flare_core.exchange.dicom.identity import EQUIPMENT, MAKER, RESEARCH_ONLY, SEG_DESCRIPTION, uid_of
from flare_core.exchange.dicom.segments import LUNGS, SEGMENTS, Segment
from flare_core.exchange.dicom.source import Source

SERIES_NUMBER = 9001
ARTIFICIAL_INTELLIGENCE = Code("123110", "DCM", "Artificial Intelligence")


def segmentation(source: Source, segments: sitk.Image, *, uid: str, series_uid: str, own_masks: bool) -> Dataset:
    """Return the Segmentation of `segments`, an image of segment numbers in patient space."""
    algorithm = hd.AlgorithmIdentificationSequence(MAKER, ARTIFICIAL_INTELLIGENCE, __version__)
    descriptions = [
        hd.seg.SegmentDescription(
            segment.number,
            segment.label,
            *segment.codes,
            algorithm_type="SEMIAUTOMATIC" if own_masks else "AUTOMATIC",
            algorithm_identification=algorithm,
            tracking_uid=tracking_uid(uid, segment),
            tracking_id=segment.label,
            anatomic_regions=[LUNGS[segment.side]],
            display_color=hd.color.CIELabColor.from_rgb(*segment.colour),
        )
        for segment in SEGMENTS
    ]
    return hd.seg.Segmentation(
        pixel_array=source.sample(segments),
        segmentation_type="BINARY",
        segment_descriptions=descriptions,
        series_instance_uid=series_uid,
        series_number=SERIES_NUMBER,
        series_description=SEG_DESCRIPTION,
        sop_instance_uid=uid,
        instance_number=1,
        content_label="RESEARCH_ONLY",
        content_description=RESEARCH_ONLY,
        **_placement(source),
        **EQUIPMENT,  # type: ignore[arg-type]
    )


def tracking_uid(seg_uid: str, segment: Segment) -> str:
    """Return the UID that ties a segment to its figures in the report."""
    return uid_of("segment", seg_uid, segment.number)


def _placement(source: Source) -> dict[str, Any]:
    """highdicom takes single slices as they are, but must be told which frames of multi-frame files are meant."""
    header = source.slices[0].header
    thickness_mm = header.acquisition.thickness_mm or abs(geometry_of(source.slices).gap_mm)
    measures = hd.PixelMeasuresSequence(header.spacing_mm, DSfloat(thickness_mm, auto_format=True))
    if "PerFrameFunctionalGroupsSequence" not in source.headers[0]:
        return {"source_images": source.headers, "pixel_measures": measures}
    return {
        "source_images": source.headers[:1],
        "further_source_images": source.headers[1:],
        "pixel_measures": measures,
        "plane_orientation": hd.PlaneOrientationSequence("PATIENT", header.orientation),
        "plane_positions": [hd.PlanePositionSequence("PATIENT", one.position_mm) for one in source.slices],
    }
