from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from flare_core.ct.inventory import FileRef
from flare_core.ct.walking import walk
from flare_core.errors import InputError
from flare_core.workflows.roots import check_stored_paths, confine, permitted_path, shared_server
from flare_core.workspace import Workspace


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A shared server's one root, beside a private folder whose name begins alike."""
    root, private = tmp_path / "scans", tmp_path / "scans-private"
    for folder in (root / "inner", private):
        folder.mkdir(parents=True)
        (folder / "a.dcm").touch()
    for name, target in {"out": private, "out.dcm": private / "a.dcm", "in.dcm": "inner/a.dcm", "loop": "loop"}.items():
        (root / name).symlink_to(target)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FLARE_ROOTS", "scans")
    monkeypatch.setenv("FLARE_SHARED", "0")
    confine()
    return root


def files(*paths):
    return sorted(Path(found.path).name for found in walk(paths) if isinstance(found, FileRef))


def test_on_ones_own_computer_any_path_will_do(tmp_path):
    assert not shared_server()
    assert permitted_path(f' "{tmp_path}" ') == tmp_path


def test_a_root_keeps_its_meaning_in_another_folder(root, monkeypatch):
    monkeypatch.chdir(root)
    assert shared_server()
    assert permitted_path(f"{root}/inner/../in.dcm") == root / "inner" / "a.dcm"


@pytest.mark.parametrize("path", ["..", "../scans-private", "../missing", "out", "out.dcm", "out/..", "../home", "/"])
def test_a_path_outside_is_refused_alike_whether_or_not_it_exists(root, path):
    with pytest.raises(InputError, match="reads only what lies under"):
        permitted_path(str(root / path))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(st.lists(st.sampled_from(["..", ".", "inner", "out", "loop", "scans", "a.dcm", "out.dcm", "\0"]), max_size=5))
def test_whatever_is_permitted_is_a_file_of_the_root(root, parts):
    try:
        path = permitted_path(str(root.joinpath(*parts)))
    except InputError:
        return
    assert not path.is_file() or path.samefile(root / "inner" / "a.dcm")


def test_links_that_lead_out_are_refused_while_walking(root):
    assert files(root) == ["a.dcm", "in.dcm"]
    assert [found.what for found in walk([root]) if not isinstance(found, FileRef)] == [
        f"{root}/out",
        f"{root}/out.dcm",
    ]
    assert files(root.with_name("scans-private")) == []


def test_uploads_are_read_though_the_workspace_is_no_root(root):
    uploads = Workspace().folder / "uploads"
    uploads.mkdir()
    (uploads / "b.dcm").touch()
    (root / "home").symlink_to(uploads)
    assert files(uploads) == ["b.dcm"]
    assert "b.dcm" not in files(root)


def test_a_remembered_file_is_held_to_the_roots_too(root):
    check_stored_paths([f"{root}/in.dcm", f"{Workspace().folder}/upload.dcm"])
    for path in (f"{root}/out.dcm", f"{Workspace().folder}/../scans-private/a.dcm"):
        with pytest.raises(InputError, match="outside the folders"):
            check_stored_paths([path])


def test_with_no_root_nothing_is_offered_and_a_missing_root_is_refused(root, monkeypatch):
    monkeypatch.setenv("FLARE_ROOTS", "")
    with pytest.raises(InputError, match="none of its folders"):
        permitted_path(str(root))
    monkeypatch.setenv("FLARE_ROOTS", "missing")
    with pytest.raises(InputError, match="no folder"):
        confine()
