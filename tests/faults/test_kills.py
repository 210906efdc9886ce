"""Real work, killed. tests/workspace/test_kills.py does the same to the store alone."""

import os
import signal
import time

import pytest

from flare_core.workflows import worker
from flare_core.workflows.backup.saving import back_up
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import JobState, Workspace
from tests.faults.scans import SITE, add, case_of, search, uploads_of

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs fork and SIGKILL")

KILLED_EVER_LATER = """
import itertools, os, signal, sys, traceback
from flare_core.progress import silent
from flare_core.workflows.backup.restoring import restore
from flare_core.workflows.removing.cases import remove_case
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.jobs import measure_site
from flare_core.workspace import Workspace

def attempt(changes_allowed):
    workspace = Workspace()
    for project in map(workspace.by_name, workspace.names()):
        assert len(project.cohort()) == sum(site.cases for site in project.sites())
        assert project.answers("Mine") and Intake.all(project)[0].record()
    changes = itertools.count()

    def kill(event, arguments):
        if event in ("os.rename", "sqlite3.connect") and next(changes) == changes_allowed:
            os.kill(os.getpid(), signal.SIGKILL)

    project = workspace.by_name("Study")
    sys.addaudithook(kill)
    exec(sys.argv[1])

for kills in itertools.count():
    if os.fork() == 0:
        try:
            attempt(kills)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    if not os.WIFSIGNALED(status := os.wait()[1]):
        print(kills)
        sys.exit(bool(status))
"""


def test_an_import_of_scans_killed_at_each_step_ends_with_each_scan_once(project, export, run_script):
    folder, patients = export
    intake = search(project, folder)
    assert int(run_script(KILLED_EVER_LATER, "measure_site(project, {'site': 'North'}, silent)")) > 5
    assert [row["hospital_id"] for row in intake.record().scans] == patients
    assert (project.cohort().at(SITE).sum(), intake.record().new_paths) == (3, ())


def test_a_deletion_killed_at_each_step_can_be_finished(project, export, run_script, traces):
    folder, patients = export
    case = case_of(add(project, uploads=uploads_of(folder)), patients[1])
    action = f"'{case}' in project.cohort().case_ids and remove_case(project, 'North', '{case}')"
    assert int(run_script(KILLED_EVER_LATER, action)) > 5
    assert (project.cohort().at(SITE).sum(), traces(patients[1], case)) == (2, [])


def test_a_restore_killed_at_each_step_leaves_no_half_project(project, export, run_script, tmp_path):
    add(project, export[0])
    back_up(project, tmp_path / "backup")
    action = f"len(workspace.names()) > 1 or restore('{tmp_path / 'backup'}')"
    assert int(run_script(KILLED_EVER_LATER, action)) > 5
    assert len(Intake(Workspace().open("Study (restored)"), SITE).record().scans) == 3
    assert sum(path.is_dir() for path in project.folder.parent.iterdir()) == 2


def test_a_worker_killed_in_training_loses_no_label_and_no_earlier_run(project):
    def wait_for(job, condition):
        deadline = time.monotonic() + 120
        while not condition(job := project.jobs.get(job.id)):
            assert job.active, job.error
            assert time.monotonic() < deadline
            time.sleep(0.02)
        return job

    quick = project.jobs.submit("adapt", "adapt", {"method": "flare", "seed": 0, "device": "cpu"})
    slow = project.jobs.submit("adapt", "adapt", {"method": "flare-paper", "seed": 0, "device": "cpu"})
    worker.ensure_worker("adapt")
    child = worker._children.pop((Workspace().folder, "adapt"))
    try:
        wait_for(slow, lambda job: job.losses)
    finally:
        child.process.send_signal(signal.SIGKILL)
        child.process.wait()
        child.release()
    assert project.jobs.get(quick.id).state is JobState.DONE
    assert "Your cases and labels are safe" in project.jobs.get(slow.id).error
    assert [(run.settings["method"], run.fingerprint) for run in project.runs.all()] == [
        ("flare", project.fingerprint())
    ]
    assert [answer.label for answer in project.answers("Mine")] == ["severe"]
