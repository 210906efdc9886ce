"""Masks as a binary DICOM Segmentation, frame for frame on the source slices."""

from collections.abc import Mapping

import highdicom as hd
import SimpleITK as sitk
from pydicom import Dataset
from pydicom.sr.coding import Code
from pydicom.uid import CTImageStorage
from pydicom.valuerep import DSfloat

from flare_core import __version__
from flare_core.ct.dicom.headers import Slice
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
    by_stand_in = {uid_of("slice", index): one for index, one in enumerate(source.slices)}
    seg = hd.seg.Segmentation(
        source_images=[_stand_in(source, index, name) for index, name in enumerate(by_stand_in)],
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
        **EQUIPMENT,
    )
    _refer_to_the_files(seg, source, by_stand_in)
    return seg


def tracking_uid(seg_uid: str, segment: Segment) -> str:
    """Return the UID that ties a segment to its figures in the report."""
    return uid_of("segment", seg_uid, segment.number)


def _stand_in(source: Source, index: int, uid: str) -> Dataset:
    """Return a slice as a plain CT image.

    highdicom takes only one multi-frame file, and refuses slices whose orientations differ in the last digit.
    """
    first = source.slices[0].header
    numbers = {
        "ImagePositionPatient": source.slices[index].position_mm,
        "ImageOrientationPatient": first.orientation,
        "PixelSpacing": first.spacing_mm,
        "SliceThickness": [first.acquisition.thickness_mm or abs(geometry_of(source.slices[:2]).gap_mm)],
    }
    plain = Dataset(dict(source.headers[0].items()))
    for keyword in ("SpacingBetweenSlices", "NumberOfFrames"):
        plain.pop(keyword, None)
    for keyword, values in numbers.items():
        plain.add_new(keyword, "DS", [DSfloat(value, auto_format=True) for value in values])
    plain.add_new("SOPClassUID", "UI", CTImageStorage)
    plain.add_new("SOPInstanceUID", "UI", uid)
    return plain


def _refer_to_the_files(seg: Dataset, source: Source, by_stand_in: Mapping[str, Slice]) -> None:
    multi_frame = "PerFrameFunctionalGroupsSequence" in source.headers[0]

    def reference(one: Slice) -> Dataset:
        item = Dataset()
        item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = one.header.sop_class, one.uid
        return item

    for groups in seg.PerFrameFunctionalGroupsSequence:
        (derivation,) = groups.DerivationImageSequence
        (item,) = derivation.SourceImageSequence
        one = by_stand_in[item.ReferencedSOPInstanceUID]
        derivation.SourceImageSequence = [item := Dataset(dict(item.items()))]  # Segments share it.
        item.update(reference(one))
        if multi_frame:
            item.ReferencedFrameNumber = one.frame + 1
    files = {one.uid: one for one in source.slices}.values()
    seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence = list(map(reference, files))
    seg.pop("SourceImageSequence", None)
