"""A case's two DICOM objects. Their UIDs follow from what they say, so saying it twice makes no second copy."""

import io
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import highdicom as hd
import SimpleITK as sitk
from pydicom import Dataset
from pydicom.uid import ComprehensiveSRStorage, SegmentationStorage

from flare_core.ct.dicom.parsing import quiet
from flare_core.errors import InputError
from flare_core.exchange.dicom.findings import Findings
from flare_core.exchange.dicom.identity import EQUIPMENT, MAKER, REPORT_DESCRIPTION, SCHEME, uid_of
from flare_core.exchange.dicom.report import measurement_report
from flare_core.exchange.dicom.seg import SERIES_NUMBER, segmentation
from flare_core.exchange.dicom.source import Source

VERSION = 1
"""Of the objects' layout. It is part of their UIDs."""
UTF_8 = "ISO_IR 192"
HOW_ANONYMISED = ("DeidentificationMethod", "DeidentificationMethodCodeSequence")


@dataclass(frozen=True, eq=False)
class Results:
    """A case's results. `segments` returns its segment numbers in patient space, and is called only for the SEG."""

    source: Source
    findings: Findings
    segments: Callable[[], sitk.Image]

    @property
    def seg_uid(self) -> str:
        """The Segmentation's SOPInstanceUID."""
        return uid_of("seg", VERSION, self.source.series_uid, self.findings.measurement)

    @property
    def seg_series_uid(self) -> str:
        """Each Segmentation has a series of its own, or viewers would lay two over each other."""
        return uid_of("series", self.seg_uid)

    @property
    def report_series_uid(self) -> str:
        """All of a study's reports share a series, in which the one with the highest number counts."""
        return uid_of("reports", self.source.study_uid)

    def report_uid(self, number: int) -> str:
        """Return the SOPInstanceUID of this report as the `number`th of its series."""
        return uid_of("report", self.seg_uid, self.findings, number)

    def seg(self) -> Dataset:
        """Return the Segmentation."""
        if self.findings.withheld:
            raise InputError(self.findings.withheld)
        segments, own = self.segments(), self.findings.own_masks
        with _building():
            seg = segmentation(self.source, segments, uid=self.seg_uid, series_uid=self.seg_series_uid, own_masks=own)
            return _finished(seg)

    def report(self, number: int = 1, *, replaces: Sequence[str] = ()) -> Dataset:
        """Return the Structured Report, as the successor of the reports with these UIDs."""
        with _building():
            content = measurement_report(self.findings, seg_uid=self.seg_uid, source_series_uid=self.source.series_uid)
            seg = self._reference(SegmentationStorage, self.seg_series_uid, self.seg_uid)
            earlier = [self._reference(ComprehensiveSRStorage, self.report_series_uid, uid) for uid in replaces]
            own_characters = self.source.headers[0].get("SpecificCharacterSet")
            report = hd.sr.ComprehensiveSR(
                evidence=[*self.source.headers, *([] if self.findings.withheld else [seg])],
                content=content,
                series_instance_uid=self.report_series_uid,
                series_number=SERIES_NUMBER + 1,
                series_description=REPORT_DESCRIPTION,
                sop_instance_uid=self.report_uid(number),
                instance_number=number,
                is_complete=True,
                previous_versions=earlier or None,
                specific_character_set=own_characters if repr(self.findings).isascii() else UTF_8,
                **EQUIPMENT,
            )
            return _finished(report)

    def files(self) -> dict[str, bytes]:
        """Return the content of both files, by the ending of their names."""
        files = {}
        for ending, dataset in (("seg.dcm", self.seg()), ("sr.dcm", self.report())):
            with _building():
                dataset.save_as(content := io.BytesIO(), enforce_file_format=True)
            files[ending] = content.getvalue()
        return files

    def _reference(self, sop_class: str, series_uid: str, uid: str) -> Dataset:
        reference = Dataset()
        reference.StudyInstanceUID, reference.SeriesInstanceUID = self.source.study_uid, series_uid
        reference.SOPClassUID, reference.SOPInstanceUID = sop_class, uid
        return reference


def _finished(dataset: Dataset) -> Dataset:
    """Declare FLARE's codes, and mend an omission that is copied from many anonymised scans."""
    if dataset.get("PatientIdentityRemoved") == "YES" and not any(map(dataset.get, HOW_ANONYMISED)):
        dataset.DeidentificationMethod = "Not stated by the source images"
    scheme = Dataset()
    scheme.CodingSchemeDesignator, scheme.CodingSchemeName = SCHEME, f"{MAKER} terms"
    dataset.CodingSchemeIdentificationSequence = [scheme]
    return dataset


@contextmanager
def _building() -> Iterator[None]:
    """highdicom logs UIDs, and its errors quote the values that it dislikes."""
    logging.getLogger("highdicom").setLevel(logging.CRITICAL)
    try:
        with quiet():
            yield
    except (ValueError, TypeError, AttributeError, LookupError) as error:
        kind = type(error).__name__
        raise InputError(f"The scan's headers stray too far from DICOM for results to refer to it ({kind}).") from None
