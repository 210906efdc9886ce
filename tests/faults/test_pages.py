import shutil

import pytest
from streamlit.testing.v1 import AppTest

from flare_core.progress import silent
from flare_core.ui import backups, jobs, projects, shell
from flare_core.workflows.removing.cases import remove_case
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.jobs import run_step
from flare_core.workflows.scans.viewing import CaseScan
from flare_core.workspace import JobState
from tests.faults.scans import SITE, add, case_of


@pytest.fixture
def cases_page(monkeypatch):
    """Return a function that opens the Cases page, with no worker."""
    for module in (shell, jobs):
        monkeypatch.setattr(module, "ensure_worker", lambda lane: None)
    return lambda: AppTest.from_string("import app; app.main()", default_timeout=60).run()


def press(page, label):
    return next(button for button in page.button if button.label.startswith(label)).click().run()


def work(project):
    """Run the job that waits, as a worker would."""
    job = project.jobs.queue.claim("measure")
    run_step(project, job.arguments, silent)
    project.jobs.queue.finish(job.job_id, JobState.DONE)


def test_moved_scans_are_noticed_and_found_again_with_their_labels(project, export, cases_page, tmp_path):
    intake = add(project, shutil.copytree(export[0], tmp_path / "before"))
    project.answer(SITE, case := case_of(intake, export[1][0]), "severe", who="A")
    fingerprint, measured = project.fingerprint(), sorted(intake.store.folder.iterdir())
    (tmp_path / "before").rename(tmp_path / "after")

    page = cases_page()
    assert any("The files of 3 scans are no longer in" in each.value for each in page.warning)
    next(field for field in page.text_input if field.label == "Where are they now?").set_value(str(tmp_path / "after"))
    press(page, "Look there")
    work(project)
    press(cases_page(), "Measure 3 scans")
    work(project)

    assert not any("no longer in" in each.value for each in cases_page().warning)
    assert (project.fingerprint(), sorted(intake.store.folder.iterdir())) == (fingerprint, measured)
    assert CaseScan(intake, case).whereabouts().series.files[0].path.startswith(str(tmp_path / "after"))


def test_a_deleted_scan_can_be_let_in_again(project, export, cases_page):
    remove_case(project, SITE, case_of(add(project, export[0]), export[1][0]))
    Intake.begin(project, SITE, str(export[0]))
    run_step(project, {"step": "search", "site": SITE}, silent)
    page = cases_page()
    assert "Measure 2 scans" in [button.label for button in page.button]
    press(page, "Let deleted scans in again")
    work(project)
    assert "Measure 3 scans" in [button.label for button in cases_page().button]


def test_a_nearly_full_disk_and_a_backup_too_large_for_the_browser_are_named(project, cases_page, monkeypatch):
    monkeypatch.setattr(projects, "free_bytes", lambda folder: 12e6)
    monkeypatch.setattr(backups, "MOST_DOWNLOAD_BYTES", 10)
    page = press(cases_page(), "Back up")
    assert any("12 MB left" in each.value for each in page.sidebar.warning)
    assert page.code[0].value.startswith("flare backup Study --out Study-")
