import io

import pydicom
import pytest

from flare_core.ct.search import find_scans
from flare_core.errors import Cancelled, InputError
from flare_core.exchange.pacs.fetching import fetch
from flare_core.exchange.pacs.settings import Pacs
from flare_core.progress import silent
from flare_core.workflows.pacs.handover import hand_over
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.jobs import run_step
from flare_core.workspace import Workspace
from tests.ct.dicom_files import HU, assert_is, enhanced, named_uid, read_proposed, save, slices
from tests.pacs.servers import as_json, relayed, web_server

STUDY, SECOND = named_uid("P1", "a"), named_uid("P2", "a")


@pytest.fixture
def loaded(orthanc, tmp_path):
    """One study of twelve slices and an MR image, and one of a single compressed file."""
    save(slices(), tmp_path / "source/ct")
    save(slices(HU[:1], series="b", Modality="MR"), tmp_path / "source/mr")
    whole = enhanced(slices(patient="P2"))
    whole.compress(pydicom.uid.RLELossless)
    save([whole], tmp_path / "source/enhanced")
    orthanc.load(tmp_path / "source")
    return orthanc


def retrievals(server):
    return [request.path for request in server.seen if "multipart" in request.headers["Accept"]]


def test_ct_series_arrive_as_they_are_stored_and_only_once(loaded, tmp_path):
    with web_server(lambda request: relayed(loaded, request)) as server:
        fetched = fetch(Pacs(url=server.url), [STUDY, "1.2.3", SECOND], tmp_path / "out")
        assert fetch(Pacs(url=server.url), [STUDY, SECOND], tmp_path / "out").folders == fetched.folders
    assert len(retrievals(server)) == 2
    assert list(fetched.failed) == ["1.2.3"]
    assert [len(list(folder.iterdir())) for folder in fetched.folders.values()] == [12, 1]
    for folder in fetched.folders.values():
        assert_is(read_proposed(folder).image)
    (file,) = fetched.folders[SECOND].iterdir()
    assert pydicom.dcmread(file).file_meta.TransferSyntaxUID == pydicom.uid.RLELossless
    assert not (tmp_path / "out.partial").exists()


@pytest.mark.parametrize("share", [0.5, 0.52, 0.55, 0.99])
def test_a_broken_fetch_leaves_no_half_chest_and_is_resumed(share, loaded, tmp_path):
    def cut_short(request):
        status, headers, body = relayed(loaded, request)
        return status, headers, body[: int(len(body) * share)] if "multipart" in headers["Content-Type"] else body

    with web_server(cut_short) as server:
        assert list(fetch(Pacs(url=server.url), [STUDY], tmp_path / "out").failed) == [STUDY]
    assert not (tmp_path / "out").exists()
    kept = len(list(tmp_path.glob("out.partial/*/*.dcm")))
    assert kept >= 5
    with web_server(lambda request: relayed(loaded, request)) as server:
        assert not fetch(Pacs(url=server.url), [STUDY], tmp_path / "out").failed
    assert len(retrievals(server)) == 12 - kept
    assert_is(read_proposed(tmp_path / "out").image)


def test_a_list_of_instances_that_falls_short_of_the_series_is_refused(loaded, tmp_path):
    def first_nine(request):
        request.path = request.path.replace("offset=9", "offset=99").replace("limit=1000", "limit=9")
        return relayed(loaded, request)

    with web_server(first_nine) as server:
        assert "only part" in fetch(Pacs(url=server.url), [STUDY], tmp_path / "out").failed[STUDY]


@pytest.mark.parametrize("place", ["study", "series", "instance", "file"])
@pytest.mark.filterwarnings("ignore:Invalid value for VR UI")
def test_a_uid_that_looks_like_a_path_reaches_neither_the_disk_nor_an_address(place, tmp_path):
    uids = {"study": "1.1", "series": "1.2", "instance": "1.3", "file": "1.3"} | {place: "../../escaped"}
    (one,) = slices(HU[:1], StudyInstanceUID="1.1", SOPInstanceUID=uids["file"])
    one.save_as(content := io.BytesIO(), enforce_file_format=True)

    def answer(request):
        if "multipart" in request.headers["Accept"]:
            return 200, {"Content-Type": "application/dicom"}, content.getvalue()
        return as_json([{"0020000E": {"Value": [uids["series"]]}, "00080018": {"Value": [uids["instance"]]}}])

    with web_server(answer) as server:
        assert list(fetch(Pacs(url=server.url), [uids["study"]], tmp_path / "a/b/out").failed) == [uids["study"]]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [request for request in server.seen if "escaped" in request.path]


def test_a_cancelled_job_is_resumed_into_the_intake_or_given_up(loaded):
    project = Workspace().create("Fetching")
    intake = Intake.named(project, "North")

    def run(progress):
        run_step(project, {"step": "fetch", "site": "North", "pacs": hand_over(loaded.pacs)}, progress)

    def cancel_midway(update):
        if update.fraction > 0.4:
            raise Cancelled

    for give_up in (True, False):
        intake.update(to_fetch=(SECOND, STUDY, "1.2.3"))
        with pytest.raises(Cancelled):
            run(cancel_midway)
        assert (intake.record().new_paths, len(find_scans([intake.uploads]).studies)) == ((), 1)
        if give_up:
            intake.give_up_fetch()
            assert not intake.folder.exists()
    with pytest.raises(InputError, match="Of 3 picked in the PACS, 1 could not be fetched"):
        run(silent)
    assert intake.record().to_fetch == ("1.2.3",)
    intake.give_up_fetch()
    assert sorted(study.patient_id for study in intake.inventory().studies) == ["P1", "P2"]
    assert len(list(intake.folder.rglob("*.dcm"))) == 13
