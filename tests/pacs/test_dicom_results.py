"""The SEG and the SR, from masks that are a plain function of the place in the patient."""

import io
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from flare_core.ct.search import find_scans
from flare_core.errors import InputError
from flare_core.exchange.dicom.findings import Findings, Prediction
from flare_core.exchange.dicom.results import Results
from flare_core.exchange.dicom.segments import segment_numbers
from flare_core.exchange.dicom.source import Source
from flare_core.workflows.scans.orders import place_orders
from tests.ct.dicom_files import enhanced, named_uid, only_study, save, slices
from tests.pacs.reading_back import complaints, frames_of, groups_of, points_of, summary_of

STORED = Path(__file__).parent / "stored"
SIDES = {"right": (2000, 100, 20), "left": (1500, 300, 150)}  # lung, ground-glass and consolidation, in mL
FEATURES = {"volume_lung_ml": 3500, "volume_lesion_ml": 570, "volume_lesion_percent": 16.29}
for side, (lung, glass, dense) in SIDES.items():
    amounts = {"lung": lung, "lesion": glass + dense, "ground_glass": glass, "consolidation": dense}
    FEATURES |= {f"volume_{name}_{side}_ml": volume for name, volume in amounts.items()}
    FEATURES[f"volume_lesion_{side}_percent"] = 100 * (glass + dense) / lung
CALL = Prediction(call="mild", probability=0.43, of="severe", needs_reader="Too close to call", basis="adapted")
FINDINGS = Findings(measurement="a", features=FEATURES, grade="CT-1", prediction=CALL)


def truth(points):
    """x grows towards the patient's left. The borders lie on those of the mask's voxels."""
    x, y, z = np.moveaxis(np.asarray(points), -1, 0)
    return np.where(np.abs(y) < 8, 1 + (x > 0), 0), np.select([z > 6, z > -3], [2, 1], 0)


def masks():
    lungs, lesions = truth(np.moveaxis(np.mgrid[-39.5:40, -39.5:40, -39.5:40][::-1], 0, -1))
    image = sitk.GetImageFromArray(segment_numbers(lungs, lesions))
    image.SetOrigin([-39.5] * 3)
    return image


def stack(across=(1, 0, 0), down=(0, 1, 0), step=(0, 0, 2.5), **elements):
    across, down, step = map(np.array, (across, down, step))
    datasets = slices(ImageOrientationPatient=list(np.round([*across, *down], 7)), **elements)
    for index, one in enumerate(datasets):
        one.ImagePositionPatient = list(np.round(0.0137 - 10 * across - 10.4 * down + (index - 5.5) * step, 5))
    return datasets


def results_for(datasets, folder, findings=FINDINGS):
    save(datasets, folder)
    return Results(Source.read(only_study(folder).series[0]), findings, masks)


def opened(results):
    return [pydicom.dcmread(io.BytesIO(content)) for content in results.files().values()]


def assert_lies_on(seg, datasets, reference_of=lambda index, one: (one.SOPInstanceUID, None)):
    expected = {}
    for index, one in enumerate(datasets):
        across, down = np.reshape(one.ImageOrientationPatient, (2, 3)).astype(float)
        steps = [down * float(one.PixelSpacing[0]), across * float(one.PixelSpacing[1])]
        position = np.array(one.ImagePositionPatient, float)
        lungs, lesions = truth(position + np.moveaxis(np.indices((one.Rows, one.Columns)), 0, -1) @ steps)
        for lung, side in enumerate(["Right", "Left"], 1):
            for lesion, kind in enumerate(["clear part", "ground glass opacity", "consolidation"]):
                if (marked := (lungs == lung) & (lesions == lesion)).any():
                    expected[f"{side} lung, {kind}", *reference_of(index, one)] = position.tolist(), marked.tolist()
    found = {
        (label, source.ReferencedSOPInstanceUID, source.get("ReferencedFrameNumber")): (at.tolist(), marked.tolist())
        for label, source, at, marked in frames_of(seg)
    }
    assert found.keys() == expected.keys()
    assert found == expected
    shared = seg.SharedFunctionalGroupsSequence[0]
    assert shared.PlaneOrientationSequence[0].ImageOrientationPatient == datasets[0].ImageOrientationPatient
    assert shared.PixelMeasuresSequence[0].PixelSpacing == datasets[0].PixelSpacing
    cited = {item.value for item in seg.iterall() if item.keyword == "ReferencedSOPInstanceUID"}
    assert cited == {reference_of(index, one)[0] for index, one in enumerate(datasets)}
    assert seg.FrameOfReferenceUID == datasets[0].FrameOfReferenceUID


@pytest.mark.parametrize(
    "geometry",
    [
        pytest.param({}, id="supine"),
        pytest.param({"step": (0, 0, -2.5)}, id="reversed"),
        pytest.param({"across": (-1, 0, 0)}, id="feet first"),
        pytest.param({"across": (-1, 0, 0), "down": (0, -1, 0)}, id="prone"),
        pytest.param({"across": (0, 1, 0), "down": (-1, 0, 0)}, id="on the side"),
        pytest.param({"down": (0, np.cos(0.3), np.sin(0.3))}, id="gantry tilt"),
        pytest.param({"SliceThickness": None, "PatientIdentityRemoved": "YES"}, id="anonymised"),
    ],
)
def test_the_seg_lies_on_the_source_slices_and_other_tools_accept_it(geometry, tmp_path):
    datasets = stack(**geometry)
    seg, _ = opened(results_for(datasets, tmp_path / "ct"))
    assert_lies_on(seg, datasets)
    assert all((points[:, 0] > 0).all() == label.startswith("Left") for label, points in points_of(seg).items())
    seg.save_as(tmp_path / "seg.dcm")
    assert complaints(tmp_path / "seg.dcm") == []


@given(st.integers(0, 999))
def test_any_slanted_stack_with_a_missing_slice_is_sampled_at_its_own_pixels(tmp_path_factory, seed):
    rng = np.random.default_rng(seed)
    across, down, _ = Rotation.from_euler("zx", [rng.uniform(-3, 3), rng.uniform(-0.4, 0.4)]).as_matrix().T
    datasets = stack(across, down, (0, rng.uniform(-0.3, 0.3), rng.choice([-2.2, 1.9])))[:7]
    del datasets[3]
    source = results_for(datasets, tmp_path_factory.mktemp("ct")).source
    for one, sampled in zip(source.slices, source.sample(masks()), strict=True):
        offsets = np.moveaxis(np.indices(sampled.shape), 0, -1) @ [down * 1.1, across * 0.8]
        lungs, lesions = truth(one.position_mm + offsets)
        np.testing.assert_array_equal(sampled, np.where(lungs, lungs + 2 * lesions, 0))


@pytest.mark.parametrize("size", [12, 6])
def test_frames_of_enhanced_files_are_referred_to_by_number(size, tmp_path):
    datasets = stack(step=(0, 0, -2.5))
    files = [enhanced(datasets[start : start + size]) for start in range(0, 12, size)]
    seg, _ = opened(results_for(files, tmp_path / "ct"))
    assert_lies_on(seg, datasets, lambda index, one: (files[index // size].SOPInstanceUID, index % size + 1))
    seg.save_as(tmp_path / "seg.dcm")
    assert complaints(tmp_path / "seg.dcm") == []


def test_untidy_headers_still_give_a_seg(tmp_path):
    datasets = stack(SpacingBetweenSlices=-2.5, SpecificCharacterSet="GB18030", PatientName="合成^体模")
    datasets[5].ImageOrientationPatient = [1, 0, 0, 0, 1, 1e-6]
    seg, _ = opened(results_for(datasets, tmp_path))
    assert_lies_on(seg, datasets)
    assert seg.PatientName == "合成^体模"
    assert seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].SpacingBetweenSlices == 2.5


def test_both_are_marked_automatic_and_for_research(tmp_path):
    results = results_for(stack(), tmp_path)
    seg, report = opened(results)
    assert {segment.SegmentAlgorithmType for segment in seg.SegmentSequence} == {"AUTOMATIC"}
    assert [segment.AnatomicRegionSequence[0].CodeValue for segment in seg.SegmentSequence] == [
        "3341006",
        "44029006",
    ] * 3
    assert all("research only" in each for each in (seg.SeriesDescription, report.SeriesDescription))
    assert "research only" in summary_of(report)["Comment"]
    assert (report.VerificationFlag, report.PreliminaryFlag) == ("UNVERIFIED", "PRELIMINARY")
    own = replace(results, findings=replace(FINDINGS, own_masks=True)).seg()
    assert {segment.SegmentAlgorithmType for segment in own.SegmentSequence} == {"SEMIAUTOMATIC"}


@pytest.mark.parametrize("origin", ["made now", "stored"])
def test_the_report_has_volumes_grade_and_prediction(origin, tmp_path):
    seg, report = opened(results_for(stack(), tmp_path / "ct"))
    if origin == "stored":
        report = pydicom.dcmread(STORED / "synthetic-sr.dcm")
    groups = groups_of(report)
    assert report.ContentTemplateSequence[0].TemplateIdentifier == "1500"
    said = {"Lung volume": 3500, "Opacity volume": 570, "Involvement": 16.3, "CT grade": "CT-1", "Prediction": "mild"}
    said |= {"Probability": 0.43, "Class that the probability is of": "severe", "Needs a reader": "Too close to call"}
    assert said.items() <= groups["Both lungs"].items()
    assert (groups["Left lung"]["Involvement"], groups["Right lung"]["Involvement"]) == (30, 6)
    for segment, volume_ml in zip(seg.SegmentSequence, [1880, 1050, 100, 300, 20, 150], strict=True):
        group = groups[segment.SegmentLabel]
        cited = group["Referenced Segment"]
        assert (cited.ReferencedSOPInstanceUID, cited.ReferencedSegmentNumber) == (
            seg.SOPInstanceUID,
            segment.SegmentNumber,
        )
        assert group["Volume"] == volume_ml


@pytest.mark.parametrize(
    "findings",
    [
        FINDINGS,
        replace(FINDINGS, prediction=replace(CALL, call="重症\n\0" + "x" * 99), notes=("A note.",)),
        replace(FINDINGS, prediction=None),
        Findings(measurement="a", withheld="Segmentation is wrong."),
    ],
    ids=["plain", "odd class", "no prediction", "withheld"],
)
def test_other_tools_accept_the_report_and_it_keeps_the_patients_name(findings, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    datasets = stack(SpecificCharacterSet="ISO_IR 100", PatientName="SYNTHÉTIQUE^Zoë", StudyDescription="Thorax à vide")
    report = results_for(datasets, tmp_path / "ct", findings).report(2, replaces=["2.25.1"])
    assert datasets[0].SOPInstanceUID not in caplog.text
    report.save_as(tmp_path / "sr.dcm")
    assert complaints(tmp_path / "sr.dcm") == []
    again = pydicom.dcmread(tmp_path / "sr.dcm")
    assert (again.PatientName, again.StudyDescription) == ("SYNTHÉTIQUE^Zoë", "Thorax à vide")
    assert summary_of(again).get("Prediction", "")[:2] == (findings.prediction.call[:2] if findings.prediction else "")


def test_a_withheld_case_has_no_seg_and_no_figure(tmp_path):
    results = results_for(stack(), tmp_path, replace(FINDINGS, withheld="Segmentation is wrong."))
    with pytest.raises(InputError, match="Segmentation is wrong"):
        results.files()
    assert not {"Prediction", "CT grade", "Involvement"} & set(summary_of(results.report()))


def test_uids_follow_from_the_content(tmp_path):
    first, again = (results_for(stack(), tmp_path / name) for name in "ab")
    other = replace(first, findings=replace(FINDINGS, prediction=replace(CALL, call="severe")))
    assert first.report_uid(1) == again.report_uid(1) != other.report_uid(1)
    assert first.seg_uid == other.seg_uid != results_for(stack(patient="P2"), tmp_path / "c").seg_uid


def test_a_scan_that_cannot_be_referred_to_is_refused(tmp_path):
    with pytest.raises(InputError, match="no FrameOfReferenceUID"):
        results_for(stack(FrameOfReferenceUID=None), tmp_path / "bare")
    save(stack(), tmp_path / "ct")
    (series,) = only_study(tmp_path / "ct").series
    save(stack(patient="P2"), tmp_path / "ct")
    with pytest.raises(InputError, match="changed since it was measured"):
        Source.read(series)


def test_results_that_come_back_in_an_export_do_not_pass_for_a_readers_masks(tmp_path):
    save(stack(), tmp_path)
    seg = pydicom.dcmread(STORED / "synthetic-seg.dcm")
    assert_lies_on(seg, stack())
    seg.save_as(tmp_path / "seg.dcm")
    (order,), refused = place_orders(find_scans([tmp_path, STORED / "synthetic-sr.dcm"]))
    assert (order.masks, refused) == ((), [])
    seg.Manufacturer, seg.SOPInstanceUID = "An editor", named_uid("corrected")
    seg.save_as(tmp_path / "seg.dcm")
    assert len(place_orders(find_scans([tmp_path]))[0][0].masks) == 1
