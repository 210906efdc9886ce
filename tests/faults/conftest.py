import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import flare_core
from flare_core.ct.phantoms.export import write_phantom_export
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workspace import Workspace


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    """A folder of three very coarse synthetic studies with masks, and their patients' ids. Do not change it."""
    folder = tmp_path_factory.mktemp("coarse")
    return folder, [case.patient_id for case in write_phantom_export(folder, count=3, seed=5, spacing_mm=(10, 8, 8))]


@pytest.fixture
def project():
    """Two sites from a table, one of them mine, with one reader's label."""
    project = Workspace().create("Study")
    project.add_sites(synthetic_cohort({"Mine": 20, "Partner": 30}, features=7), origin="study.csv")
    project.set_my_site("Mine")
    project.answer("Mine", "synthetic-0001", "severe", who="Reader 1", note="Both lower lobes")
    return project


@pytest.fixture
def traces(flare_home):
    """Return a function that lists the workspace's files that hold some text: in their names, bytes or members."""

    def content(path):
        if not zipfile.is_zipfile(path):
            return path.read_bytes()
        with zipfile.ZipFile(path) as archive:
            return path.read_bytes() + b"".join(map(archive.read, archive.namelist()))

    def find(*texts):
        found = {path: bytes(path) + (content(path) if path.is_file() else b"") for path in flare_home.rglob("*")}
        return [(path.name, text) for path in found for text in texts if text.encode() in found[path]]

    return find


@pytest.fixture(scope="session")
def run_script():
    """Return a function that runs Python in a process of its own, and gives what it printed."""

    def run(script, *arguments, within=()):
        command = [*within, sys.executable, "-c", script, *map(str, arguments)]
        done = subprocess.run(command, cwd=Path(flare_core.__file__).parents[1], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
