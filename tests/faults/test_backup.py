import io
import json
import os
import shutil
import stat
import struct
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from flare_core.cli import cli
from flare_core.ct.reading import read_scan
from flare_core.errors import InputError
from flare_core.progress import silent
from flare_core.workflows.backup import layout, restoring
from flare_core.workflows.backup.restoring import read_backup, restore
from flare_core.workflows.backup.saving import back_up, write_backup
from flare_core.workflows.images.store import Record, SliceStore
from flare_core.workflows.pacs.of_project import project_cases
from flare_core.workflows.removing.cases import remove_case
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.jobs import measure_site
from flare_core.workflows.scans.viewing import CaseScan
from flare_core.workspace import Workspace
from tests.faults.scans import SITE, add, case_of, uploads_of

STORED = Path(__file__).parent / "stored" / "version-1.flarebackup"


def rows_of(project):
    with project.database.read() as db:
        return list(db.iterdump())


@pytest.fixture
def content(project):
    project.comparison_file.write_bytes(b"scores")
    write_backup(project, file := io.BytesIO())
    return file.getvalue()


def test_a_project_comes_back_whole_on_another_computer(project, export, flare_home, tmp_path, monkeypatch):
    folder, patients = export
    remove_case(project, SITE, case_of(add(project, uploads=uploads_of(folder)), patients[0]))
    project.undo(project.answer("Mine", "synthetic-0002", "mild", who="Reader 2", spot_check=True).id)
    project.runs.add(
        project.snapshot(), settings={"method": "flare"}, seed=2**70, artefacts={"model": bytes(range(256))}
    )
    rows, key = rows_of(project), project.pseudonyms_key.read_bytes()
    back_up(project, tmp_path / "study.flarebackup")
    shutil.rmtree(flare_home)

    monkeypatch.setenv("FLARE_HOME", str(tmp_path / "elsewhere"))
    restored = restore(tmp_path / "study.flarebackup")
    assert (Workspace().names(), rows_of(restored)) == (["Study"], rows)
    assert restored.runs.latest().fingerprint == restored.fingerprint()
    assert restored.pseudonyms_key.read_bytes() == key
    assert not (Workspace().folder / "pseudonyms.key").exists()

    intake = Intake(restored, SITE)
    Intake.begin(restored, SITE, str(folder)).discard()  # It clears away the uploads that no record names.
    found = CaseScan(intake, case_of(intake, patients[1])).whereabouts()
    assert intake.store.has(found.measurement)
    assert read_scan(found.series).image.GetDepth() == len(found.series.files)
    pseudonyms = restored.cohort().patients.tolist()
    assert add(restored, folder).project.cohort().patients.tolist() == pseudonyms


def test_a_backup_lacks_the_secret_without_scans_and_never_has_packed_results(project, export):
    def members():
        write_backup(project, file := io.BytesIO())
        return {Path(name).name for name in zipfile.ZipFile(file).namelist()}

    project.pseudonyms_key.write_bytes(b"the secret of other projects")
    SliceStore(project, "Partner").write(Record(site="Partner"))
    assert members() & {"slices.json", "pseudonyms.key"} == {"slices.json"}
    shutil.rmtree(project.scans_folder)
    (outbox := add(project, export[0]).outbox).mkdir()
    (outbox / "results.zip").touch()
    assert members() & {"results.zip", "pseudonyms.key"} == {"pseudonyms.key"}


def test_a_restored_project_reads_no_scan_outside_a_shared_servers_roots(project, export, tmp_path, monkeypatch):
    add(project, export[0])
    back_up(project, tmp_path / "study.flarebackup")
    monkeypatch.setenv("FLARE_SHARED", "1")
    restored = restore(tmp_path / "study.flarebackup")
    with pytest.raises(InputError, match="outside the folders"):
        measure_site(restored, {"site": SITE}, silent)
    for results in project_cases(restored, SITE).values():
        with pytest.raises(InputError, match="outside the folders"):
            results()
    monkeypatch.setenv("FLARE_ROOTS", str(export[0]))
    measure_site(restored, {"site": SITE}, silent)


def test_the_commands_warn_of_patient_data_and_replace_no_project(project, tmp_path):
    file, runner = str(tmp_path / "study.flarebackup"), CliRunner()
    assert "holds patient data" in runner.invoke(cli, ["backup", "Study", "--out", file]).output
    assert os.name == "nt" or stat.S_IMODE(Path(file).stat().st_mode) == 0o600
    project.answer("Mine", "synthetic-0003", "mild", who="Reader 1")
    for _ in range(2):
        assert "with 50 cases" in runner.invoke(cli, ["restore", file]).output
    assert "already" in str(runner.invoke(cli, ["restore", file, "--name", "Study"]).exception)
    assert "'Study'" in str(runner.invoke(cli, ["backup", "study", "--out", file]).exception)
    answers = {name: len(Workspace().open(name).answers("Mine")) for name in Workspace().names()}
    assert answers == {"Study": 2, "Study (restored)": 1, "Study (restored 2)": 1}
    with pytest.raises(InputError, match="among the projects"):
        back_up(project, project.folder / "inside.flarebackup")


def test_a_backup_is_of_one_moment_while_others_work(project, tmp_path):
    class Busy(io.BytesIO):
        def write(self, content):
            project.answer("Mine", "synthetic-0002", "mild", who=f"Reader {self.tell()}")
            return super().write(content)

    write_backup(project, file := Busy())
    restored = read_backup(file, "busy")
    readers = restored.readings("Mine").query("case_id == 'synthetic-0002'")
    assert len(readers) == restored.snapshot().by_reader[1] < len(project.answers("Mine"))

    project.comparison_file.write_bytes(b"scores")
    with pytest.raises(InputError, match="during the backup"):
        back_up(project, tmp_path / "torn", lambda _: remove_case(project, "Mine", "synthetic-0004"))
    assert not list(tmp_path.glob("*torn*"))


def test_large_files_are_streamed(project, tmp_path):
    project.scans_folder.mkdir()
    (project.scans_folder / "large.zip").write_bytes(bytes(20_000_000))
    tracemalloc.start()
    back_up(project, tmp_path / "large")
    restored = restore(tmp_path / "large")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5_000_000 < (restored.scans_folder / "large.zip").stat().st_size


def test_the_first_version_can_still_be_restored():
    project = restore(STORED)
    assert (project.name, project.my_site(), len(project.cohort())) == ("Synthetic example", "Mine", 8)
    assert [(each.label, each.note) for each in project.answers("Mine")] == [("severe", "A synthetic note")]
    assert project.runs.latest().fingerprint == project.fingerprint()


def altered(content, changes, compression=zipfile.ZIP_STORED):
    """Replace, add or with None drop members. A function changes the JSON of one."""
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file := io.BytesIO(), "w", compression) as new:
        for name, member in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if member is not None:
                new.writestr(name, json.dumps(member(json.loads(old.read(name)))) if callable(member) else member)
    return file.getvalue()


def with_file(name):
    return lambda content: altered(content, {f"files/{name}": b"x", "backup.json": lambda old: old | {"files": 2}})


def with_table(name, **changes):
    return lambda content: altered(content, {f"tables/{name}.json": lambda old: old | changes})


def claiming_more_than_it_holds(content):
    at = content.rindex(b"PK\1\2", 0, content.rindex(b"files/comparison")) + 24
    return content[:at] + struct.pack("<I", 2**31) + content[at + 4 :]


SPOILT = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "a changed byte": lambda content: content.replace(b"Both lower", b"Bath lower"),
    "another ZIP": lambda content: altered(content, {"backup.json": None}),
    "a lost file": lambda content: altered(content, {"files/comparison.flarecompare": None}),
    "compressed": lambda content: altered(content, {"padding": bytes(10**6)}, zipfile.ZIP_DEFLATED),
    "false sizes": claiming_more_than_it_holds,
    "a path upwards": with_file("../../../escaped"),
    "a path upwards on Windows": with_file("..\\escaped"),
    "a file as a folder": with_file("comparison.flarecompare/escaped"),
    "a store of its own": with_file("Project.sqlite-wal"),
    "a broken record": with_file("scans/a/record.json"),
    "a broken record of slices": with_file("scans/a/slices.json"),
    "SQL for a name": with_table("runs", columns=["id) VALUES (1); CREATE TRIGGER escaped"]),
    "rows of no site": with_table("sites", rows=[]),
    "no project row": with_table("project", rows=[]),
    "too few cases": with_table("cases", rows=[]),
    "other features": lambda content: altered(content, {"blobs/matrices-0-features": b"other"}),
}


@pytest.mark.parametrize("spoil", SPOILT.values(), ids=SPOILT)
def test_a_spoilt_backup_is_refused_and_leaves_nothing(content, spoil, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(InputError, match="given is not a FLARE backup, or it is damaged"):
        read_backup(io.BytesIO(spoil(content)), "given")
    assert sorted(tmp_path.rglob("*")) == before


def test_an_absolute_path_is_not_followed(content, tmp_path):
    with pytest.raises(InputError, match="damaged"):
        read_backup(io.BytesIO(with_file(tmp_path / "escaped")(content)), "given")
    assert not (tmp_path / "escaped").exists()


def test_a_newer_or_too_large_backup_is_refused(content, monkeypatch):
    with pytest.raises(InputError, match="newer release"):
        read_backup(io.BytesIO(altered(content, {"backup.json": lambda old: old | {"version": 2}})), "given")
    monkeypatch.setattr(restoring, "free_bytes", lambda folder: len(content) - 1)
    with pytest.raises(InputError, match="MB free"):
        read_backup(io.BytesIO(content), "given")
    monkeypatch.setattr(layout, "MOST_BYTES_IN_MEMORY", 10)
    with pytest.raises(InputError, match="damaged"):
        read_backup(io.BytesIO(content), "given")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 2**32))
def test_a_changed_byte_is_refused_or_harmless(project, content, seed):
    spoilt, random = bytearray(content), np.random.default_rng(seed)
    spoilt[-random.integers(1, 1500)] ^= random.integers(1, 256)  # The list of members has no checksum.
    try:
        restored = read_backup(io.BytesIO(spoilt), "given")
    except InputError:
        return
    assert (rows_of(restored), restored.comparison_file.read_bytes()) == (rows_of(project), b"scores")
