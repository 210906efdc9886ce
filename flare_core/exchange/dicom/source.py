"""The CT series that results refer to, and masks laid on its slices."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset

from flare_core.ct.archives import close_archives
from flare_core.ct.dicom.headers import Slice, slices_of
from flare_core.ct.dicom.parsing import blaming, parse_header, quiet
from flare_core.ct.dicom.series import revision_of
from flare_core.ct.dicom.stacks import geometry_of
from flare_core.ct.files import file_size, open_file
from flare_core.ct.inventory import Series
from flare_core.ct.scan import Labels
from flare_core.errors import InputError

NEEDED = ("SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "SeriesInstanceUID", "FrameOfReferenceUID")
MAY_BE_EMPTY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("AccessionNumber", "StudyID", "StudyDate", "StudyTime"),
)
NOT_DICOM = "The scan did not come as DICOM."


@dataclass(frozen=True, eq=False)
class Source:
    """A series' files without their pixels, and the slices among them that were measured."""

    headers: list[Dataset]
    slices: list[Slice]

    @classmethod
    def read(cls, series: Series) -> Self:
        """Read the headers. Anonymisers remove attributes that DICOM wants present, and these come back empty."""
        if not series.uid:
            raise InputError(NOT_DICOM)
        headers, slices = [], []
        try:
            for file, frames in zip(series.files, series.frames or ((0,),) * len(series.files), strict=True):
                with quiet(), blaming(file), open_file(file) as stream:
                    header, _ = parse_header(stream, size := file_size(file))
                    every = slices_of(header, file, size)
                    if lacking := [keyword for keyword in NEEDED if not header.get(keyword)]:
                        raise InputError(f"The scan has no {lacking[0]}, by which DICOM results would refer to it.")
                    for keyword in MAY_BE_EMPTY:
                        header.setdefault(keyword)
                    slices += [every[frame] for frame in frames]
                headers.append(header)
        finally:
            close_archives()
        if revision_of(slices) != series.revision:
            raise InputError("The scan's files have changed since it was measured. Measure it again.")
        return cls(headers, slices)

    @property
    def study_uid(self) -> str:
        """Its StudyInstanceUID."""
        return self.slices[0].header.study_uid

    @property
    def series_uid(self) -> str:
        """Its SeriesInstanceUID."""
        return self.slices[0].header.series_uid

    def sample(self, labels: sitk.Image) -> Labels:
        """Return the label at each pixel of each slice, at the slice's own position, as (slices, rows, columns)."""
        geometry = geometry_of(self.slices)
        spacing_mm = np.linalg.norm(geometry.plane_mm, axis=1)
        across, down = geometry.plane_mm / spacing_mm[:, None]
        plane = sitk.Image([*geometry.shape[::-1], 1], sitk.sitkUInt8)
        plane.SetSpacing([*spacing_mm, 1.0])
        plane.SetDirection(np.column_stack([across, down, np.cross(across, down)]).ravel())
        sampled = np.empty((len(self.slices), *geometry.shape), np.uint8)
        for target, position_mm in zip(sampled, geometry.positions_mm, strict=True):
            plane.SetOrigin(position_mm)
            target[...] = sitk.GetArrayFromImage(sitk.Resample(labels, plane, interpolator=sitk.sitkNearestNeighbor))[0]
        return sampled
