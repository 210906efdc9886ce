"""From the PACS tab to results in the PACS, with the worker's jobs run in this process."""

from dataclasses import replace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from flare_core.ct.confinement import SHARED_VARIABLE
from flare_core.ct.phantoms.export import write_phantom_export
from flare_core.progress import silent
from flare_core.ui import jobs
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.outcomes import Choice, choose
from flare_core.workflows.pacs.of_project import project_cases
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.jobs import measure_site, run_step
from flare_core.workspace import JobState, Origin, Workspace
from tests.ct.dicom_files import named_uid, save, slices
from tests.pacs.reading_back import summary_of

PREAMBLE = """
from flare_core.ui.dicom_results import case_dicom_results, site_dicom_results
from flare_core.ui.pacs_search import pacs_form
from flare_core.ui.runs import latest_run
from flare_core.workspace import Workspace
project = Workspace().open("Local")
"""
VIEW = "snapshot = project.snapshot(); view = latest_run(project, snapshot); "
CASE = VIEW + "case_dicom_results(project, snapshot, view, {})"
SITE = VIEW + "site_dicom_results(project, 'North', view)"


@pytest.fixture
def project(monkeypatch):
    monkeypatch.setattr(jobs, "ensure_worker", lambda lane: None)
    return Workspace().create("Local")


def show(code):
    return AppTest.from_string(PREAMBLE + code, default_timeout=60).run()


def named(widgets, label):
    (widget,) = [each for each in widgets if each.label == label]
    return widget


def work():
    queue = Workspace().queue
    with queue.take_over("measure"):
        job = queue.claim("measure")
        run_step(Workspace().by_id(job.project_id), job.arguments, silent)
        queue.finish(job.job_id, JobState.DONE)


def add_lookalikes(project):
    """Give the one scanned case enough company, without scans, for a model."""
    rows = np.zeros(12, int)
    cases, ids = project.cohort().take(rows), np.array([f"row {row}" for row in range(len(rows))], dtype=object)
    features = cases.features * np.random.default_rng(0).normal(1, 0.1, cases.features.shape)
    project.renew_site(replace(cases, case_ids=ids, patients=ids, features=features))
    project.set_labels(
        "North", dict(zip(ids, ["mild", "severe"] * 6, strict=True)), origin=Origin.IMPORTED, who="synthetic"
    )
    project.set_my_site("North")


def test_fetch_and_send_with_a_typed_password_that_is_kept_nowhere(project, orthanc, tmp_path, flare_home, monkeypatch):
    write_phantom_export(tmp_path / "ct", count=1, seed=3, spacing_mm=(8, 5, 5))
    orthanc.load(tmp_path / "ct")
    page = show("pacs_form(project)")
    named(page.text_input, "DICOMweb address").set_value(orthanc.pacs.url).run()
    named(page.button, "Search for CT studies").click().run()
    assert "refused the sign" in page.error[0].value
    page.button_group[0].set_value("Password").run()
    named(page.text_input, "User").set_value(orthanc.user)
    named(page.text_input, "Password").set_value(orthanc.password).run()
    named(page.button, "Search for CT studies").click().run()
    assert list(page.dataframe[0].value["patient_id"]) == ["PHANTOM-3-001"]
    named(page.text_input, "Add to the site").set_value("North")
    named(page.button, "Fetch all 1").click().run()
    work()
    assert not any(orthanc.password.encode() in path.read_bytes() for path in flare_home.rglob("*") if path.is_file())
    assert "PHANTOM" not in str(project.jobs.latest("scans"))

    measure_site(project, {"site": "North"}, silent)
    (case_id,) = project.cohort().case_ids
    add_lookalikes(project)
    adapt_project(project, {"method": "lr", "seed": 0, "device": "cpu"}, silent)
    for name, text in orthanc.environment.items():
        monkeypatch.setenv(name, text)
    assert not show(CASE.format(1)).button
    choose(project, project.runs.latest().id, Choice(threshold=0.001))
    page = show(SITE)
    named(page.button, "Send to PACS").click().run()
    work()
    assert page.run().warning[0].value == "1 sent, 12 held back."
    assert summary_of(orthanc.results("SR")[-1])["Prediction"] == "severe"
    choose(project, project.runs.latest().id, Choice(threshold=0.999))
    cases = project_cases(project, "North")
    assert cases[case_id]().findings.prediction.call == "mild"

    project.set_labels("North", {"row 0": "severe"}, origin=Origin.IMPORTED, who="synthetic")
    assert cases[case_id]().findings.prediction is None
    assert named(page.run().button, "Send to PACS").disabled
    page = show(CASE.format(0))
    named(page.button, "Send to PACS").click().run()
    assert page.success[0].value.startswith("Sent. No prediction")
    assert "mild" not in str(orthanc.results("SR")[-1])


def test_an_unfinished_fetch_is_offered_again_after_a_restart(project, orthanc, tmp_path, monkeypatch):
    save(slices(), tmp_path / "ct")
    orthanc.load(tmp_path / "ct")
    intake = Intake.named(project, "North")
    intake.update(to_fetch=(named_uid("P1", "a"),))
    for name, text in orthanc.environment.items():
        monkeypatch.setenv(name, text)
    page = show("pacs_form(project)")
    named(page.button, "Resume").click().run()
    work()
    assert [study.patient_id for study in intake.inventory().studies] == ["P1"]
    assert "Resume" not in [button.label for button in page.run().button]


def test_a_shared_server_offers_no_box_for_an_address(project, monkeypatch):
    monkeypatch.setenv(SHARED_VARIABLE, "1")
    page = show("pacs_form(project)")
    assert "No PACS is set up" in page.info[0].value
    assert not page.text_input
    monkeypatch.setenv("FLARE_PACS_URL", "https://127.0.0.1:1/dicom-web")  # never connected to
    assert [box.label for box in page.run().text_input] == ["Patient id", "Name", "Accession", "Description"]
