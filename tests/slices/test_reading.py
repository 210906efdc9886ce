import shutil
from pathlib import Path

import numpy as np
import pytest

import flare_core
from flare_core.errors import InputError
from flare_core.slices import encoding, finding
from flare_core.workflows.images.reading import Listing


def described(tmp_path, paths, labels=None, **groups):
    for path in paths:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    if labels:
        (tmp_path / "labels.csv").write_bytes(labels)
    table = Listing.of("site", tmp_path, groups).described
    return [tuple(table.loc[path]) for path in paths]


@pytest.mark.parametrize(
    "expected",
    [
        {"covid/1.png": ("covid", ""), "normal/1.JPG": ("normal", ""), "unlabelled/2.png": ("", ""), "3.png": ("", "")},
        {"set/train/covid/1.png": ("covid", ""), "set/test/normal/1.png": ("normal", "")},
        {"covid/a/1.png": ("covid", "covid/a"), "normal/a/1.png": ("normal", "normal/a")},
        {"Patient 1/1.png": ("", "Patient 1"), "Patient 2/x/IM0": ("", "Patient 2")},
        {"export/1.png": ("", "")},
        {"covid/1.png": ("covid", "")},
        {"0/1.png": ("0", ""), "1/1.png": ("1", "")},
    ],
)
def test_folders_give_classes_and_patients(tmp_path, expected):
    assert described(tmp_path, list(expected)) == list(expected.values())


def test_a_labels_file_overrules_the_folders_however_it_names_the_files(tmp_path):
    labels = "\ufeffFile name;Label;Patient ID\r\ncovid\\a.png;Normal;007\r\nB;covid;007\r\nC:\\x\\covid\\c.png;;\r\n"
    paths = [f"covid/{name}.png" for name in "abcd"]
    assert described(tmp_path, paths, labels.encode()) == [("Normal", "007"), ("covid", "007"), ("", ""), ("", "")]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (b"file,label\n1.png,covid\n", "could be any of"),
        (b"file,label\na/1.png,covid\na/1.png,normal\n", "listed twice"),
        (b"file,label\nc/1.png,covid\n", "none of its files"),
        (b"file,label\n9.png,covid\n", "none of its files"),
        (b"file,colour\na/1.png,covid\n", "needs the columns"),
    ],
)
def test_an_unclear_labels_file_is_refused(tmp_path, labels, cause):
    with pytest.raises(InputError, match=cause):
        described(tmp_path, ["a/1.png", "b/1.png"], labels)


def test_too_many_slices_are_refused_unopened(tmp_path, monkeypatch):
    monkeypatch.setattr(finding, "MOST_SLICES", 1)
    with pytest.raises(InputError, match="limit of 1 slices"):
        described(tmp_path, ["1.png", "2.png"])


def test_a_zip_reads_like_its_folder_and_is_not_encoded_again(slice_folders, tiny_encoder, tmp_path, monkeypatch):
    folder = slice_folders["partner"]
    first = flare_core.read_images({"a": folder}, encoder=tiny_encoder)
    archive = shutil.make_archive(tmp_path / "a", "zip", folder.parent, folder.name)
    monkeypatch.delattr(encoding, "encode")
    again = flare_core.read_images({"a": archive}, encoder=tiny_encoder)
    assert (again.case_ids[0], again.label_names[0], again.positive) == ("covid/001.png", "covid", "covid")
    np.testing.assert_array_equal(again.features, first.features)


def test_an_unreadable_file_stays_a_case_and_is_never_predicted(slice_folders, tiny_encoder, tmp_path):
    mine = Path(shutil.copytree(slice_folders["mine"], tmp_path / "mine"))
    (mine / "broken.png").write_text("no picture")
    cohort = flare_core.read_images({**slice_folders, "mine": mine}, encoder=tiny_encoder)
    row = flare_core.adapt(cohort, target="mine").predict(cohort).set_index("case_id").loc["broken.png"]
    assert (row.isna()["prediction"], row["needs_reader"]) == (True, "Not predicted")
    assert "broken.png is cut short or corrupt" in cohort.notes[0]


def test_an_encoder_is_found_by_name_in_the_offline_folder(slice_folders, slice_cohort, tiny_encoder, monkeypatch):
    monkeypatch.setenv("FLARE_ENCODERS", str(Path(tiny_encoder).parent))
    cohort = flare_core.read_images({"partner": slice_folders["partner"]}, encoder=Path(tiny_encoder).name)
    assert cohort.detail("feature_set")[0] == slice_cohort.detail("feature_set")[0]


def test_a_folder_that_is_no_encoder_is_named(slice_folders, tmp_path):
    with pytest.raises(InputError, match="is no encoder"):
        flare_core.read_images(slice_folders, encoder=tmp_path)
