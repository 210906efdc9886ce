"""What a site package keeps, and what it leaves behind."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flare_core
from flare_core import InputError, pack, read_table, read_tables
from flare_core.evaluation.independence import site_warnings
from flare_core.exchange.package_contents import contents
from flare_core.tables.identifying import Identifiers
from flare_core.tables.package import Package
from flare_core.tables.provenance import measurement_warnings
from flare_core.tables.radiomics import radiomics_caveats, radiomics_settings
from flare_core.workflows.sharing import add_package, pack_site
from flare_core.workspace import Meaning, Workspace

CASES = 40
RNG = np.random.default_rng(0)
DAYS = pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(0, 700, CASES), "D")
SMALL = RNG.integers(1, 9, CASES)


def table(file="north.csv", corrections=None, **columns):
    """Forty scans of twenty patients, whose number is the feature `texture_patient`, less a half."""
    rows = np.arange(CASES)
    own = {
        "case_id": [f"Roe_{row}" for row in rows],
        "patient_id": [f"Roe^Jane{row // 2}" for row in rows],
        "label": np.array(["mild", "severe", ""])[rows % 3],
        "texture_patient": rows // 2 + 0.5,
        "gray_mean": np.where(rows == 3, np.nan, np.sin(rows)),
    }
    return read_table((file, pd.DataFrame(own | columns).to_csv(index=False).encode()), **corrections or {})


def test_features_labels_views_and_patients_survive():
    cohort = table(site="North", leak=np.arange(CASES) % 3, corrections={"views": {"gray_mean": "mine"}})
    found = pack(cohort, meanings={"North": "CT grade"}).package
    shared = found.cohort

    def rows(cases):
        return sorted(map(str, zip(cases.features.tolist(), cases.label_names, cases.sites, strict=True)))

    assert rows(shared) == rows(cohort)
    assert (shared.feature_names, shared.views) == (cohort.feature_names, ("texture", "mine", "other"))
    assert (shared.classes, shared.positive, found.meanings) == (("mild", "severe"), "severe", {"North": "CT grade"})
    assert shared.set_aside == {"leak": "gives the label away"}
    assert len(set(zip(shared.patients, shared.features[:, 0], strict=True))) == len(set(shared.patients)) == 20
    assert dict(contents(found))["Cases at North"] == (
        "40 cases of 20 patients: 14 mild, 13 severe, 13 unlabelled. Labels mean: CT grade."
    )


@given(st.permutations(range(CASES)))
def test_the_file_does_not_depend_on_the_order_of_rows_their_ids_or_the_tables_name(order):
    other = table("Doe.csv", case_id=[f"x{row}" for row in order], patient_id=[f"y{row // 2}" for row in range(CASES)])
    assert pack(other.take(np.array(order))).content == pack(table()).content


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x", DAYS.strftime("%Y%m%d")),
        ("x", DAYS.strftime("%d%m%Y")),
        ("x", DAYS.strftime("%y%m%d")),
        ("x", DAYS.strftime("%Y%m%d.1230")),
        ("volume_x", DAYS.strftime("%Y%m%d0930")),
        ("x", (DAYS - pd.Timestamp("1899-12-30")).days + 0.25),
        ("x", (DAYS - pd.Timestamp("1970-01-01")).total_seconds() * 1000),
        ("x", np.where(SMALL == 1, "0", DAYS.strftime("%Y%m%d"))),
        ("x", 1930 + 7 * SMALL),
        ("x", RNG.integers(10**6, 10**7, CASES)),
        ("number_x", RNG.integers(10**6, 10**7, CASES)),
        ("x", RNG.permutation(60)[:CASES]),
        *(
            (name, SMALL)
            for name in ("StudyDate", "dob", "Geburtsdatum", "scan month", "Hospital No.", "住院号", "zip")
        ),
    ],
)
def test_dates_and_ids_are_not_learnt_from_and_stay_behind_even_if_kept(name, values):
    assert list(table(**{name: values}).set_aside) == [name]
    packed = pack(table(corrections={"keep": [name]}, **{name: values}))
    assert list(packed.withheld) == [name]
    assert packed.package.cohort.feature_names == ("texture_patient", "gray_mean")


def test_measurements_that_resemble_them_travel():
    columns = {
        "age": RNG.integers(20, 90, CASES),
        "original_firstorder_Energy": RNG.integers(10**9, 2 * 10**9, CASES),
        "original_glcm_Id": RNG.random(CASES),
        "number_lesions": SMALL,
        "lesion_voxels": RNG.integers(10**4, 10**6, CASES),
        "platelets": RNG.integers(100, 400, CASES) * 1000,
        "ferritin": RNG.choice(3000, CASES, replace=False),
        "prothrombin time": RNG.normal(12, 1, CASES),
        "eGFR mL/min/1.73": SMALL,
        "log-sigma-2-0-mm-3D_glcm_Idn": RNG.random(CASES),
        **dict.fromkeys(["days since onset", "illness day", "lesion number", "exudate", "pack year"], SMALL),
    }
    cohort = table(**columns)
    assert not cohort.set_aside
    assert not pack(cohort).withheld


@pytest.mark.parametrize(
    "text",
    ["2020-03-14", "14.03.2020", "14 Mar 2020", "MRN1234567", "1.2.840.1", r"C:\x", "/data/x", "A1.nii", "roe 7"],
)
def test_a_text_that_could_point_to_a_person_stays_behind(text):
    made = {"feature_set": "flare-ct-1", "scanner": [f"CT {text}", "Acme 64"] * 20, "slice_thickness_mm": text}
    packed = pack(table(site=f"at {text}", **made, **{f"volume [{text}]": SMALL + 0.5}))
    assert text.encode() not in packed.content
    assert packed.package.cohort.site_names == ("(no name)",)
    assert set(packed.package.cohort.detail("scanner")) == {"", "Acme 64"}
    with pytest.raises(InputError, match="could point to a person"):
        pack(replace(table(), classes=(text, "severe")))


@pytest.mark.parametrize("text", ["SIEMENS SOMATOM Definition AS+", "I70f", "segmenter 1", "Hospital 12 de Octubre"])
def test_ordinary_names_are_no_identifiers(text):
    assert not Identifiers(table()).are_in(text)


def test_a_region_that_one_patient_has_stays_behind():
    assert list(pack(table(**{"volume [Doe]": [1.5, 2.5] + [None] * 38})).withheld) == ["volume [Doe]"]


def test_provenance_travels_and_flags_do_not():
    made = {"feature_set": "flare-ct-1", "flags": "Doe moved", "segmentation_wrong": ["said Dr Doe"] + [""] * 39}
    packed = pack(table(mask_origin="own", **made))
    assert b"Doe" not in packed.content
    assert sorted(packed.package.cohort.detail("segmentation_wrong"))[-2:] == ["", "yes"]
    mine = table("mine.csv", mask_origin="segmenter 1", feature_set="flare-ct-1")
    (warning,) = measurement_warnings(flare_core.tables.merge([mine, packed.package.cohort]))
    assert "origin of the masks differs" in warning


def test_pyradiomics_settings_travel_without_what_else_it_recorded():
    settings = {"binWidth": 10, "resampledPixelSpacing": [1, 1, 2], "interpolator": 2, "mask": "/home/Doe/a.nii"}
    diagnostics = {
        "Configuration_Settings": str(settings),
        "Configuration_EnabledImageTypes": "{'Original': {'resegmentShape': True, 'by': 'Doe'}}",
        "Image-original_Hash": "Doe",
        "Image-original_Minimum": 0.0,
        "Image-interpolated_Maximum": 700.25,
    }
    cohort = table(site="N", **{f"diagnostics_{name}": cell for name, cell in diagnostics.items()})
    packed = pack(cohort)
    assert b"Doe" not in packed.content
    found = radiomics_settings(packed.package.cohort, "N")
    assert found == radiomics_settings(cohort, "N")
    assert (found.bin_width_hu, found.spacing_mm, found.whole_hu) == (10, (1, 1, 2), False)
    assert radiomics_caveats(packed.package.cohort, "N") == radiomics_caveats(cohort, "N")


def test_a_site_of_slice_images_packs_as_its_features(make_cohort):
    cohort = make_cohort({"slices": 20})
    paths = np.array([f"covid/Doe {row}.png" for row in range(20)], dtype=object)
    encoder = {"feature_set": np.full(20, "flare-slices-1 resnet18.a1_in1k a1234567", dtype=object)}
    packed = pack(replace(cohort, case_ids=paths, patients=paths, views=("image",) * 12, details=encoder))
    assert b"Doe" not in packed.content
    assert packed.package.cohort.views == ("image",) * 12
    assert set(packed.package.cohort.detail("feature_set")) == {"flare-slices-1 resnet18.a1_in1k a1234567"}


def test_packages_are_read_beside_tables_and_corrected(make_cohort, write_table, tmp_path):
    pack(table(label=["mild", "severe", "critical", "mild"] * 10)).save(tmp_path / "north.flaresite")
    pack(make_cohort({"south": 200})).save(tmp_path / "b.flaresite")
    files = [*tmp_path.glob("*.flaresite"), write_table(make_cohort({"mine": 20}, seed=1), tmp_path / "mine.csv")]
    cohort = read_tables(files, groups={"critical": "severe"}, positive="mild", leave_out=["gray mean"])
    assert cohort.site_names == ("mine", "north", "south")
    assert (cohort.classes, cohort.positive) == (("severe", "mild"), "mild")
    assert (cohort.label_names[cohort.at("north")] == "severe").sum() == 20
    assert "gray_mean" not in cohort.feature_names
    assert not site_warnings(cohort)
    assert read_tables(files, positive="critical").positive == "critical"
    assert not read_tables(files, label="").labelled.any()
    with pytest.raises(InputError, match="no column 'nothing' in the site package"):
        read_table(files[0], keep=["nothing"])


def test_a_project_shares_all_of_one_sites_labels_and_another_takes_them_in(make_cohort):
    theirs, mine = Workspace().create("Theirs"), Workspace().create("Mine")
    theirs.add_sites(make_cohort({"north": 20}).without_labels(np.arange(2)), origin="a.csv")
    theirs.add_sites(table(site="other"), origin="b.csv")
    theirs.set_my_site("north")
    theirs.set_meaning("north", Meaning.CT_GRADE)
    theirs.hide_labels("north", 2, seed=0)
    theirs.answer("north", theirs.spot_check_order("north", 1)[0], "severe", who="Doe", spot_check=True)
    snapshot = theirs.snapshot()
    known = ((snapshot.labels >= 0) | (snapshot.hidden_labels >= 0))[:20].sum()
    package = pack_site(theirs, "north").package
    assert (package.cohort.features.shape, package.cohort.labelled.sum()) == ((20, 12), known)
    assert known >= 18 > snapshot.cohort.labelled[:20].sum()
    assert b"north" not in pack_site(theirs, "north", name="").content

    add_package(mine, package, origin="p.flaresite", name="North", groups={"mild": "light"})
    (site,) = mine.sites()
    assert (site.name, site.meaning, site.labelled, set(site.counts)) == (
        "North",
        "CT grade",
        known,
        {"light", "severe"},
    )
    with pytest.raises(InputError, match="already has the site 'North'"):
        add_package(mine, package, origin="p.flaresite")


def test_a_package_of_the_first_version_opens():
    found = Package.read(Path(__file__).parent / "stored" / "version-1.flaresite")
    cohort = found.cohort.take(found.cohort.features[:, 0].argsort())
    np.testing.assert_array_equal(cohort.features, [[1.5, 7], [20.5, np.nan], [40.5, 7]])
    assert list(cohort.label_names) == ["mild", None, "severe"]
    assert cohort.patients[0] == cohort.patients[1] != cohort.patients[2]
    assert (cohort.views, list(cohort.set_aside)) == (("volume", "gray"), ["gray_mean"])
    assert list(cohort.detail("scanner")) == ["Phantom A", "", "Phantom B"]
    assert found.meanings == {"Synthetic": "clinical status"}


@pytest.mark.parametrize("name", ["covid-severity.csv", "heart.csv", "mri-quality.csv", "office-caltech.csv.gz"])
def test_no_feature_of_the_public_tables_stays_behind(real_data, name):
    assert not pack(read_table(real_data / "tables" / name)).withheld
