import shutil
from pathlib import Path

import pandas as pd
import pytest
import SimpleITK as sitk

import flare_core
from flare_core.features.catalogue import FEATURE_SET

SETTINGS = {
    "diagnostics_Configuration_Settings": "{'binWidth': 50, 'resampledPixelSpacing': [3, 3, 3]}",
    "diagnostics_Configuration_EnabledImageTypes": "{'Original': {}}",
}


@pytest.fixture
def cases(phantom_export, tmp_path):
    shutil.copytree(phantom_export[0], tmp_path / "export")
    return phantom_export[1]


def test_an_export_becomes_a_labelled_site_that_names_no_patient(flare, cases):
    outcomes = {"Accession No": [c.accession for c in cases], "severity": [c.label for c in cases], "crp": [1, 2, 3, 9]}
    pd.DataFrame(outcomes).to_csv("outcomes.csv", index=False)
    before = {path: path.read_bytes() for path in Path("export").rglob("*.dcm")}
    line = "measure export --site North --outcomes outcomes.csv --key-out key.csv --contact-sheet s.html --masks-out m"
    assert flare(f"{line} --out out.csv") == 0

    table = pd.read_csv("out.csv").merge(pd.read_csv("key.csv")).set_index("hospital_id")
    for case in cases:
        row = table.loc[case.patient_id]
        assert row["volume_lesion_percent"] == pytest.approx(case.involvement_percent, abs=1.5)
        assert (row["label"], row["mask_origin"], row["feature_set"]) == (case.label, "own", FEATURE_SET)
        assert row["volume_lung_right_ml"] > row["volume_lung_left_ml"]
        assert Path(f"m/{row['case_id']}_lesion.nii.gz").exists()
    assert {"CT-0", "CT-3"} <= set(table["ct_grade"])
    assert "PHANTOM-" not in Path("out.csv").read_text() + Path("s.html").read_text()
    assert Path("s.html").read_text().count("<img") == 4
    assert before == {path: path.read_bytes() for path in Path("export").rglob("*.dcm")}

    cohort = flare_core.read_table("out.csv")
    assert ("other" in cohort.views, cohort.site_names, len(set(cohort.details["kernel"]))) == (False, ("North",), 2)


def test_a_damaged_scan_is_refused_by_name_and_the_rest_are_written(flare, cases, capsys):
    damaged = Path("export", cases[0].patient_id, "CT", "0020.dcm")
    damaged.write_bytes(damaged.read_bytes()[:-999])
    assert "3 measured" in flare("measure export --site North --out out.csv")
    assert "0020.dcm" in capsys.readouterr().err
    assert len(pd.read_csv("out.csv")) == 3


def test_measuring_again_keeps_ids_and_the_labels_that_were_typed_in(flare, cases, flare_home):
    assert flare(f"measure export/{cases[0].patient_id} --site North --out out.csv") == 0
    (kept,) = (flare_home / "measured" / "previews").iterdir()
    first, written = pd.read_csv("out.csv"), kept.stat().st_mtime_ns
    first.assign(label="severe").to_csv("out.csv", index=False)
    shutil.make_archive("moved", "zip", "export")
    assert flare("measure moved.zip --site North --out out.csv") == 0
    assert pd.read_csv("out.csv").dropna(subset="label")["patient_id"].tolist() == first["patient_id"].tolist()
    assert kept.stat().st_mtime_ns == written
    assert "would be lost" in flare(f"measure export/{cases[1].patient_id} --site North --out out.csv")


def test_a_corrected_mask_is_given_back_and_measured(flare, cases):
    worst = max(cases, key=lambda case: case.involvement_percent).patient_id
    assert flare(f"measure export/{worst} --site North --masks-out masks --out out.csv") == 0
    (path,) = Path("masks").glob("*_lesion.nii.gz")
    sitk.WriteImage(sitk.ReadImage(path) * 0, path)
    corrected = path.stat().st_mtime_ns
    assert "would be replaced" in flare(f"measure export/{worst} --site North --masks-out masks --out out.csv")
    assert flare(f"measure export/{worst} masks --site North --masks-out masks --out out.csv") == 0
    assert path.stat().st_mtime_ns == corrected
    assert pd.read_csv("out.csv")["ct_grade"].tolist() == ["CT-0"]


def test_a_pyradiomics_partner_is_used_only_if_the_scans_were_measured_alike(flare, cases, capsys):
    partner = {"case_id": list("abcd"), "label": ["mild", "severe"] * 2, **SETTINGS}
    partner |= {"original_firstorder_Mean": [-800.5, -500, -790, -450], "wavelet-LLH_glcm_Id": [0.1, 0.2, 0.3, 0.4]}
    pd.DataFrame(partner).to_csv("partner.csv", index=False)
    adapt = "adapt partner.csv out.csv --target North --out predictions.csv"
    assert "--match-region" in flare("measure export --site North --match partner.csv --out out.csv")
    assert flare("measure export --site North --match partner.csv --match-region lungs --out out.csv") == 0
    assert "filtered image" in capsys.readouterr().err
    assert flare(adapt) == 0
    table = pd.read_csv("out.csv")
    assert table["original_firstorder_Mean"].tolist() == pytest.approx(table["gray_firstorder_Mean"].tolist(), abs=25)

    Path("partner.csv").write_text(Path("partner.csv").read_text().replace("'binWidth': 50", "'binWidth': 5"))
    assert "not measured with its settings" in flare(adapt)
