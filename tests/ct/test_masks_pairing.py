import os
import pickle
import zipfile
from dataclasses import replace

import pydicom
import pytest

from flare_core.ct.inventory import FileRef, Inventory, Series, Study
from flare_core.ct.masks.pairing import pair_masks
from flare_core.ct.masks.parts import Part
from flare_core.ct.masks.words import part_of_segment
from flare_core.ct.phantoms.export import write_phantom_export
from flare_core.ct.scan import Acquisition
from flare_core.ct.search import find_scans


@pytest.fixture
def pair(tmp_path):
    """Pair files by name. A study's key is its path; a DICOM one is `path patient accession`."""

    def study(text):
        path, patient, accession = [*text.split(), "", ""][:3]
        files = (FileRef(str(tmp_path / path)),)
        uid = "1.2" if patient else ""
        series = Series(
            key=path, revision="", files=files, description="", slices=9, acquisition=Acquisition(), uid=uid
        )
        ids = {"patient_key": patient, "patient_id": patient, "accession": accession}
        return Study(key=path, date="", series=(series,), proposed=0, reason="", **ids)

    def run(scans, masks, aliases=None, **options):
        for mask in masks:
            (tmp_path / mask).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / mask).write_text(mask)
        refs = tuple(FileRef(str(tmp_path / mask)) for mask in masks)
        found = Inventory(studies=tuple(map(study, scans)), masks=refs, refused=(), ignored=0)
        return pair_masks(found, aliases, **options)

    return run


@pytest.fixture
def export(tmp_path):
    cases = write_phantom_export(tmp_path, count=2, seed=0, spacing_mm=(20, 9, 8))
    return tmp_path / cases[0].patient_id / "masks.dcm", find_scans([tmp_path])


@pytest.mark.parametrize(
    ("scan", "other", "mask", "part"),
    [
        ("a1_image.nii.gz", "a10_image.nii.gz", "a1_lung.nii.gz", Part.LUNGS),
        ("a_1_2.nii", "a_1.nii", "a_1_2_lesion.nii", Part.LESION),
        ("a1.nrrd", "a2.nrrd", "A1-Lobes.nrrd", Part.LOBES),
        ("a1.nii", "a2.nii", "a1_lung_infection.nii", Part.LESION),
        ("a1.nii", "a2.nii", "a1_lung_left_corrected.nii", Part.LEFT_LUNG),
        ("a1.nii", "a2.nii", "a1_lung_vessels.nii", Part.OTHER),
        ("a1.nii", "a2.nii", "a1.seg.nrrd", Part.UNKNOWN),
        ("lung_001.nii", "lung_002.nii", "lung_001_ggo.nii", Part.LESION),
        ("volume-3.nii", "volume-4.nii", "segmentation-3.nii", Part.UNKNOWN),
        ("imagesTr/a1_0000.nii", "imagesTr/a2_0000.nii", "labelsTr/a1.nii", Part.UNKNOWN),
        ("ct/c_org_1.nii", "ct/c_org_2.nii", "Infection_Mask/c_1.nii", Part.LESION),
        ("ct/c_1.nii", "ct/c_2.nii", "Lung_and_Infection_Mask/c_1.nii", Part.UNKNOWN),
        ("lung/a1.nii", "lung/a2.nii", "lung/a1_mask.nii", Part.UNKNOWN),
        ("studies/CT-1/study_0255.nii", "studies/CT-1/study_0256.nii", "masks/study_0255_mask.nii", Part.LESION),
        ("north/images/1.nii", "south/images/1.nii", "north/lung_masks/1.nii", Part.LUNGS),
        ("images/north/1.nii", "images/south/1.nii", "lesions/north/1.nii", Part.LESION),
        ("images/s1/ct.nii", "images/s2/ct.nii", "masks/s1/lung.nii", Part.LUNGS),
        ("s1/ct.nii", "s2/ct.nii", "s1/segmentations/lung_upper_lobe_left.nii.gz", Part.LEFT_UPPER),
        ("x/1.dcm LUNG1-001 A7", "y/1.dcm LUNG1-002 A8", "masks/LUNG1-001_lesion.nii", Part.LESION),
        ("x/1.dcm P1 A7", "y/1.dcm P1 A8", "masks/A7/lungs.nii", Part.LUNGS),
        ("P1/may/1.dcm P1 A7", "P1/june/1.dcm P1 A8", "P1/may/P1_lung.nii", Part.LUNGS),
        ("x/dicom/1.dcm P1 A7", "y/dicom/1.dcm P2 A8", "x/drawn.nii", Part.UNKNOWN),
    ],
)
def test_a_volume_mask_finds_its_scan(pair, scan, other, mask, part):
    paired, refused = pair([other, scan], [mask])
    assert {key: [ref.part for ref in refs] for key, refs in paired.items()} == {scan.split()[0]: [part]}
    assert not refused


@pytest.mark.parametrize(
    ("scans", "masks", "reason"),
    [
        (["a1_image.nii"], ["a2_lung.nii"], "belongs to no scan"),
        (["a_1.nii"], ["a_1_2_lung.nii"], "belongs to no scan"),
        (["north.nii"], ["south_lung.nii", "east_lung.nii"], "belongs to no scan"),
        (["s1/ct.nii"], ["s2/lung.nii"], "belongs to no scan"),
        (["a1.nii", "a2.nii"], ["lung.nii"], "any of 2 scans"),
        (["x/1.dcm P1 A7", "y/1.dcm P1 A8"], ["P1_lung.nii"], "any of 2 scans"),
        (["a1.nii"], ["first/a1_lesion.nii", "second/a1_lesion.nii"], "they differ"),
    ],
)
def test_a_stray_or_ambiguous_mask_is_refused(pair, scans, masks, reason):
    paired, refused = pair(scans, masks)
    assert not paired
    assert [reason in refusal.reason for refusal in refused] == [True] * len(masks)


def test_masks_that_are_only_listed_are_hashed_only_if_they_have_a_rival(pair):
    files = ["a1.nii"], ["a1_lung.nii", "first/a1_lesion.nii", "second/a1_lesion.nii"]
    (paired, refused), (listed, listed_refused) = pair(*files), pair(*files, revisions=False)
    assert (listed, listed_refused) == ({"a1.nii": (replace(paired["a1.nii"][0], revision=""),)}, refused)
    assert len(refused) == 2


def test_the_other_organs_of_totalsegmentator_are_no_fault(pair):
    names = ["lung_lower_lobe_right", "heart", "vertebrae_T1", "gallbladder"]
    paired, refused = pair(["s1/ct.nii", "s2/ct.nii"], [f"s1/segmentations/{name}.nii.gz" for name in names])
    assert {ref.part for ref in paired["s1/ct.nii"]} == {Part.RIGHT_LOWER, Part.OTHER}
    assert not refused


def test_an_alias_marks_a_corrected_mask(pair):
    paired, _ = pair(["a1.nii", "a2.nii"], ["out/CT-9f3a_lung.nii.gz", "a2_lung.nii"], {"CT-9f3a": "a2.nii"})
    assert {(ref.file.path.endswith(".gz"), ref.corrected) for ref in paired["a2.nii"]} == {
        (True, True),
        (False, False),
    }
    assert pickle.loads(pickle.dumps(paired)) == paired


def test_the_revision_follows_the_content_and_not_the_place(export, tmp_path):
    path, inventory = export

    def revision(file):
        (refs,) = pair_masks(replace(inventory, masks=(file,)))[0].values()
        return refs[0].revision

    first = revision(FileRef(str(path)))
    os.utime(path, (0, 0))
    with zipfile.ZipFile(tmp_path / "moved.zip", "w", strict_timestamps=False) as archive:
        archive.write(path, "renamed")
    assert revision(FileRef(str(tmp_path / "moved.zip"), "renamed")) == revision(FileRef(str(path))) == first
    path.write_bytes(path.read_bytes()[:-1] + b"\x01")
    assert revision(FileRef(str(path))) != first


def test_a_seg_finds_the_series_that_it_names(export):
    _, inventory = export
    paired, _ = pair_masks(inventory)
    assert [study.patient_id in paired[study.key][0].file.path for study in inventory.studies] == [True, True]


@pytest.mark.parametrize(
    ("changes", "found"), [({}, True), ({"FrameOfReferenceUID": "1.9"}, False), ({"PatientID": "PHANTOM-9"}, False)]
)
def test_a_seg_of_an_absent_series_needs_the_frame_and_the_patient(export, changes, found):
    path, inventory = export
    dataset = pydicom.dcmread(path)
    dataset.ReferencedSeriesSequence[0].SeriesInstanceUID = "1.8"
    dataset.update(changes)
    dataset.save_as(path)
    paired, refused = pair_masks(inventory)
    assert (inventory.studies[0].key in paired) is found
    assert [refusal.what for refusal in refused] == ([] if found else [str(path)])


@pytest.mark.parametrize("same_frame", [True, False])
def test_a_seg_of_another_reconstruction_needs_the_same_frame(export, same_frame):
    _, inventory = export
    study = inventory.studies[0]
    frame = study.series[0].frame_of_reference if same_frame else "1.9"
    study = replace(study, series=(*study.series, replace(study.series[0], uid="1.8", frame_of_reference=frame)))
    paired, _ = pair_masks(replace(inventory, studies=(replace(study, proposed=1),)))
    assert (study.key in paired) is same_frame


@pytest.mark.parametrize(
    ("name", "codes", "part"),
    [
        ("Lung_L", [], Part.LEFT_LUNG),
        ("RightLung", [], Part.RIGHT_LUNG),
        ("Total Lungs", [], Part.LUNGS),
        ("Lung_RML", [], Part.RIGHT_MIDDLE),
        ("inferior lobe of left lung", [], Part.LEFT_LOWER),
        ("Ground-glass, right lung", [], Part.LESION),
        ("COVID-19", [], Part.LESION),
        ("Lungs-GTV", [], Part.OTHER),
        ("Liver lesion", [], Part.OTHER),
        ("Lung V20", [], Part.UNKNOWN),
        ("Lunge", [("39607008", "Lunge"), ("7771000", "Links")], Part.LEFT_LUNG),
        ("Lesion 1", [("108369006", "Neoplasm")], Part.OTHER),
    ],
)
def test_a_segment_is_known_by_its_name_or_its_code(name, codes, part):
    assert part_of_segment(name, codes) is part
