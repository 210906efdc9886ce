"""The content of a Structured Report, by template TID 1500."""

import re
from collections.abc import Iterator

import highdicom as hd
from pydicom.sr.coding import Code
from pydicom.uid import SegmentationStorage

from flare_core.ct.scan import Lung
from flare_core.exchange.dicom.findings import Findings
from flare_core.exchange.dicom.identity import MAKER, RESEARCH_ONLY, SCHEME, uid_of
from flare_core.exchange.dicom.seg import tracking_uid
from flare_core.exchange.dicom.segments import LUNG, SEGMENTS, SIDES, Segment

CHEST_CT = Code("24627-2", "LN", "CT Chest")
DEVICE, COMMENT = hd.sr.CodedConcept("121007", "DCM", "Device"), Code("121106", "DCM", "Comment")
VOLUME, BOTH = Code("118565006", "SCT", "Volume"), Code("51440002", "SCT", "Bilateral")
ML, PERCENT, NO_UNIT = Code("ml", "UCUM", "ml"), Code("%", "UCUM", "%"), Code("1", "UCUM", "no units")
AMOUNTS = {
    "volume_lung{}_ml": (Code("lung-volume", SCHEME, "Lung volume"), ML),
    "volume_lesion{}_ml": (Code("opacity-volume", SCHEME, "Opacity volume"), ML),
    "volume_lesion{}_percent": (Code("involvement", SCHEME, "Involvement"), PERCENT),
}
GRADE = Code("ct-grade", SCHEME, "CT grade")
PREDICTION = Code("prediction", SCHEME, "Prediction")
PROBABILITY = Code("122157", "DCM", "Probability")
PROBABILITY_OF = Code("probability-of", SCHEME, "Class that the probability is of")
NEEDS_READER = Code("needs-reader", SCHEME, "Needs a reader")
BASIS = Code("basis", SCHEME, "Basis of the model")


def measurement_report(findings: Findings, *, seg_uid: str, source_series_uid: str) -> hd.sr.MeasurementReport:
    """Return the summary, then each lung's figures, then each segment's."""
    groups: list[hd.sr.MeasurementsAndQualitativeEvaluations | hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations]
    groups = [_summary(findings, source_series_uid)]
    if not findings.withheld:
        groups += [_lungs(findings, side, source_series_uid) for side in Lung]
        groups += [_segment(findings, segment, seg_uid, source_series_uid) for segment in SEGMENTS]
    device = hd.sr.DeviceObserverIdentifyingAttributes(uid_of("device"), name=MAKER)
    context = hd.sr.ObservationContext(observer_device_context=hd.sr.ObserverContext(DEVICE, device))
    return hd.sr.MeasurementReport(context, CHEST_CT, groups)


def _summary(findings: Findings, series_uid: str) -> hd.sr.MeasurementsAndQualitativeEvaluations:
    group = _lungs(findings, None, series_uid)
    group[0].ContentSequence.extend(_verdicts(findings))
    return group


def _verdicts(findings: Findings) -> Iterator[hd.sr.ContentItem]:
    texts = [(COMMENT, note) for note in (*findings.notes, RESEARCH_ONLY)]
    if findings.withheld:
        texts.insert(0, (COMMENT, f"No result, and earlier results are withdrawn. {findings.withheld}"))
    else:
        if found := findings.prediction:
            if found.of:
                yield hd.sr.NumContentItem(PROBABILITY, found.probability, NO_UNIT, relationship_type="CONTAINS")
            said = {PROBABILITY_OF: found.of, PREDICTION: found.call, NEEDS_READER: found.needs_reader}
            texts = [*said.items(), (BASIS, found.basis), *texts]
        yield hd.sr.CodeContentItem(GRADE, Code(findings.grade, SCHEME, findings.grade), "CONTAINS")
    for name, text in texts:
        if text := re.sub(r"[\x00-\x20\x7f]+", " ", text).strip():
            yield hd.sr.TextContentItem(name, text, "CONTAINS")


def _lungs(findings: Findings, side: Lung | None, series_uid: str) -> hd.sr.MeasurementsAndQualitativeEvaluations:
    name, region = (f"{side.name.title()} lung", f"_{side.name.lower()}") if side else ("Both lungs", "")
    amounts = [
        hd.sr.Measurement(concept, round(findings.features[feature.format(region)], 1), unit)
        for feature, (concept, unit) in AMOUNTS.items()
        if not findings.withheld
    ]
    return hd.sr.MeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(uid_of("lungs", series_uid, name), name),
        finding_sites=[hd.sr.FindingSite(LUNG, SIDES[side] if side else BOTH)],
        measurements=amounts,
    )


def _segment(
    findings: Findings, segment: Segment, seg_uid: str, series_uid: str
) -> hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations:
    series = hd.sr.SourceSeriesForSegmentation(series_uid)
    category, kind = segment.codes
    return hd.sr.VolumetricROIMeasurementsAndQualitativeEvaluations(
        hd.sr.TrackingIdentifier(tracking_uid(seg_uid, segment), segment.label),
        referenced_segment=hd.sr.ReferencedSegment(SegmentationStorage, seg_uid, segment.number, source_series=series),
        finding_category=category,
        finding_type=kind,
        finding_sites=[hd.sr.FindingSite(LUNG, SIDES[segment.side])],
        measurements=[hd.sr.Measurement(VOLUME, round(segment.volume_ml(findings.features), 1), ML)],
    )
