"""What goes out for a project's cases, and what never does."""

import io
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from flare_core.errors import InputError
from flare_core.exchange.pacs.settings import Pacs
from flare_core.progress import silent
from flare_core.workflows.pacs.cases import Calls, results_of
from flare_core.workflows.pacs.delivering import save, send
from flare_core.workflows.pacs.of_folder import read_calls
from flare_core.workflows.pacs.of_project import project_cases
from flare_core.workflows.pacs.outbox import Outbox, deliver_site
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.viewing import CaseScan
from flare_core.workspace import Workspace
from tests.pacs.reading_back import points_of, summary_of
from tests.pacs.servers import relayed, web_server
from tests.workflows.marked_scans import BLOCK, SPACING_MM, add_scans, marked_phantom, write_series

HEADER = "case_id,prediction,probability,needs_reader,involvement_percent\n"


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """A project with one prone phantom, whose only opacity is a block in the left lung."""
    folder, phantom = tmp_path_factory.mktemp("sending"), marked_phantom()
    write_series(folder / "ct", "HFP", phantom)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLARE_HOME", str(folder / "home"))
        project = Workspace().create("Sending")
        add_scans(project, folder / "ct")
    return project, folder / "ct", phantom


@pytest.fixture
def project(measured):
    yield (project := measured[0])
    project.set_wrong_masks("North", project.cohort().case_ids[0], False)


def with_row(project, **changes):
    """Return the case with a row of predictions."""
    (case_id,), cohort = project.cohort().case_ids, project.cohort()
    scan = CaseScan(Intake(project, "North"), case_id)
    percent = cohort.features[0, cohort.feature_names.index("volume_lesion_percent")]
    row = {"prediction": "mild", "probability": 0.1, "needs_reader": "", "involvement_percent": percent} | changes
    key, calls = scan.whereabouts().measurement, Calls({case_id: row}, "severe")
    return {case_id: lambda: results_of(case_id, scan.series(), scan.intake.store, key, calls)}


def test_a_prone_patients_opacity_comes_back_where_it_was_drawn(measured, project):
    files = {}
    save(files.__setitem__, project_cases(project, "North"))
    seg, report = (pydicom.dcmread(io.BytesIO(content)) for content in files.values())
    points, image, lungs = points_of(seg), measured[2].image, measured[2].lungs
    opacity = np.concatenate([each for label, each in points.items() if "clear" not in label])
    assert {label.split()[0] for label in points if "clear" not in label} == {"Left"}
    places = sitk.GetArrayFromImage(
        sitk.PhysicalPointSource(sitk.sitkVectorFloat64, image.GetSize(), image.GetOrigin(), image.GetSpacing())
    )
    drawn = places[BLOCK].reshape(-1, 3)
    np.testing.assert_allclose(opacity.mean(axis=0), drawn.mean(axis=0), atol=0.5)
    assert len(opacity) == pytest.approx(len(drawn), rel=0.05)
    np.testing.assert_allclose(points["Right lung, clear part"].mean(axis=0), places[lungs == 1].mean(axis=0), atol=0.5)
    summary = summary_of(report)
    assert summary["Opacity volume"] == pytest.approx(len(drawn) * np.prod(SPACING_MM) / 1000, rel=0.1)
    assert "Prediction" not in summary


@pytest.mark.parametrize(
    ("row", "comment"),
    [
        ({"prediction": None, "probability": np.nan}, "the model refused this scan"),
        ({"involvement_percent": 40.0}, "another measurement"),
        ({"involvement_percent": np.nan}, "another measurement"),
        ({"needs_reader": "Segmentation is wrong"}, "No result"),
    ],
)
def test_a_refused_outdated_or_wrongly_segmented_case_is_not_called_mild(row, comment, project):
    (make,) = with_row(project, **row).values()
    report = make().report()
    assert comment in summary_of(report)["Comment"]
    assert "mild" not in str(report)


def test_sending_again_adds_only_what_has_changed(measured, project, orthanc):
    (case_id,) = project.cohort().case_ids
    assert "does not hold the scan" in send(orthanc.pacs, with_row(project)).held_back[case_id]
    orthanc.load(measured[1])
    project.set_wrong_masks("North", case_id, True)
    assert send(orthanc.pacs, project_cases(project, "North")).held_back == {case_id: "Segmentation is wrong."}
    assert orthanc.results("SR") == orthanc.results("SEG") == []

    with web_server(lambda request: (409, {}, b"") if request.body else relayed(orthanc, request)) as server:
        assert "HTTP 409" in send(Pacs(url=server.url), with_row(project)).held_back[case_id]
    with pytest.raises(InputError, match="refused the sign-in"):
        send(replace(orthanc.pacs, password="wrong"), with_row(project))
    calls = ["mild", "mild", "severe", "mild"]
    done = [send(orthanc.pacs, with_row(project, prediction=call)).done[case_id] for call in calls]
    assert done == ["sent", "already there", "sent", "sent"]
    for _ in range(2):
        assert send(orthanc.pacs, project_cases(project, "North")).done == {case_id: "withdrawn"}

    reports = orthanc.results("SR")
    assert [summary_of(report).get("Prediction") for report in reports] == ["mild", "severe", "mild", None]
    replaced = reports[-1].PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence
    assert {item.ReferencedSOPInstanceUID for item in replaced} == {report.SOPInstanceUID for report in reports[:-1]}
    assert len(orthanc.results("SEG")) == 1


def test_a_sites_zip_is_offered_only_while_its_results_hold(project):
    (case_id,), outbox = project.cohort().case_ids, Outbox(project, "North")
    deliver_site(project, {"site": "North"}, silent)
    assert str(outbox.receipt()) == "1 saved. 1 without a prediction."
    with ZipFile(outbox.archive) as archive:
        assert archive.namelist() == [f"{case_id}_seg.dcm", f"{case_id}_sr.dcm"]
    project.set_wrong_masks("North", case_id, True)
    assert outbox.receipt() is None
    intake = Intake(project, "North")
    intake.update(scans=intake.record().scans)
    assert not outbox.folder.exists()


def test_the_positive_class_is_read_from_the_predictions_where_they_show_it(tmp_path):
    (path := tmp_path / "p.csv").write_text(f"{HEADER}a,bad,0.2,,1\nb,good,0.1,,1\nc,,,Not predicted,\n")
    assert read_calls(path).positive == "bad"
    path.write_text(f"{HEADER}a,good,0.2,,1\n")
    assert (read_calls(path).positive, read_calls(path, "bad").positive) == (None, "bad")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p.csv", "", "not a CSV"),
        ("p.csv", "case_id,label\na,mild\n", "lacks 'prediction'"),
        ("p.csv", f"{HEADER}a,mild,0.1,,1\na,severe,0.9,,1\n", "several rows"),
        ("p.csv", f"{HEADER}a,mild,7,,1\n", "between 0 and 1"),
        ("predictions-stale.csv", f"{HEADER}a,mild,0.1,,1\n", "stale"),
    ],
)
def test_faulty_predictions_are_refused(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_calls(tmp_path / name)
