"""Storing a case's results (STOW-RS), unless the PACS has them already."""

from enum import StrEnum
from functools import partial

from dicomweb_client import DICOMwebClient
from pydicom import Dataset

from flare_core.exchange.dicom.results import Results
from flare_core.exchange.pacs.connection import Answer, Declined, NotFound, asking, checked, count, matches

NOT_THERE = "This PACS does not hold the scan."


class Stored(StrEnum):
    """What became of a case's results."""

    SENT = "sent"
    THERE = "already there"
    WITHDRAWN = "withdrawn"


def store(client: DICOMwebClient, results: Results) -> Stored:
    """Send what the PACS lacks. A report that differs from the last one there goes as its successor."""
    study = checked(results.source.study_uid)
    try:
        series = matches(partial(client.search_for_series, study), "SeriesInstanceUID")
    except NotFound:
        raise Declined(f"{NOT_THERE} If it should, check its address.") from None
    if results.source.series_uid not in series:
        raise Declined(NOT_THERE)

    def instances(uid: str) -> dict[str, Answer]:
        return matches(partial(client.search_for_instances, study, uid), "SOPInstanceUID") if uid in series else {}

    reports, withheld = instances(results.report_series_uid), results.findings.withheld
    if withheld and not reports:
        raise Declined(withheld)
    last = max((count(answer, "InstanceNumber") for answer in reports.values()), default=0)
    due = []
    if not withheld and results.seg_uid not in instances(results.seg_series_uid):
        due.append(results.seg())
    if results.report_uid(last) not in reports:
        due.append(results.report(last + 1, replaces=[checked(uid) for uid in sorted(reports)]))
    for dataset in due:
        _store(client, dataset)
    return Stored.WITHDRAWN if withheld else Stored.SENT if due else Stored.THERE


def _store(client: DICOMwebClient, dataset: Dataset) -> None:
    with asking():
        if client.store_instances([dataset]).get("FailedSOPSequence"):
            raise Declined(f"The PACS would not store the {dataset.Modality}.")
