"""A disk that really is full: a small file system in memory, which only the test's own process can see."""

import json
import shutil
import subprocess

import pytest

from flare_core.files import DISK_FULL

ON_A_SMALL_DISK = """
import contextlib, io, json, os, subprocess, sys, threading, time
from pathlib import Path
from filelock import FileLock
from flare_core.workflows import worker
from flare_core.workflows.backup.saving import back_up
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workflows.failures import explain
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Workspace

home, outside = Path(os.environ["FLARE_HOME"]), Path(sys.argv[1])
home.mkdir()
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", home], check=True)
project, spare, said = Workspace().create("Study"), Workspace().create("Spare"), {}
project.add_sites(synthetic_cohort({"Mine": 20}, features=7), origin="a.csv")
project.answer("Mine", "synthetic-0001", "severe", who="A")
back_up(project, home / "backup")
backup, before = (home / "backup").read_bytes(), project.fingerprint()

def fill(*ignored):
    with contextlib.suppress(OSError):
        (home / "filler").write_bytes(bytes(5_000_000))

def attempt(name, action):
    try:
        action()
    except Exception as error:
        said[name] = explain(error)

large = synthetic_cohort({"Large": 3000}, features=237)
attempt("import that fills the disk", lambda: project.add_sites(large, origin="b.csv"))
fill()
attempt("label", lambda: project.answer("Mine", "synthetic-0002", "mild", who="A"))
attempt("run", lambda: project.runs.add(project.snapshot(), settings={}, seed=0, artefacts={"a": bytes(9999)}))
attempt("upload", lambda: Intake.begin(project, "North", uploads=[("a.dcm", io.BytesIO(bytes(9999)))]))
attempt("new project", lambda: Workspace().create("Third"))
attempt("backup", lambda: back_up(project, home / "backup"))
Workspace().delete("Spare")
(home / "filler").unlink()

def train(project, arguments, progress):
    fill()
    threading.Timer(0.3, (home / "filler").unlink).start()
    project.runs.add(project.snapshot(), settings={}, seed=0, artefacts={"a": bytes(9999)})

job = project.jobs.submit("train", "adapt", {})
os.environ[worker.LIFELINE_VARIABLE] = str(outside / "lifeline")
with FileLock(outside / "lifeline"):
    (thread := threading.Thread(target=worker.serve, args=("adapt", {"train": train}))).start()
    time.sleep(1)
    while (job := project.jobs.get(job.id)).active:
        time.sleep(0.05)
thread.join()
said["job"] = job.error

assert (project.fingerprint(), project.runs.all(), Workspace().names()) == (before, [], ["Study"])
assert (home / "backup").read_bytes() == backup
project.answer("Mine", "synthetic-0002", "mild", who="A")
print(json.dumps(said))
"""
OWN_MOUNTS = ("unshare", "--map-root-user", "--mount")


def test_a_full_disk_is_named_everywhere_and_loses_nothing(run_script, tmp_path):
    trial = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("This system lets no process mount a file system of its own.")
    said = json.loads(run_script(ON_A_SMALL_DISK, tmp_path, within=OWN_MOUNTS))
    assert list(said) == ["import that fills the disk", "label", "run", "upload", "new project", "backup", "job"]
    assert {name: message for name, message in said.items() if DISK_FULL not in message} == {}
