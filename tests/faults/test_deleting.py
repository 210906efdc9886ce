import io
import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from flare_core.ct.grid import image_like
from flare_core.ct.phantoms.anatomy import chest_phantom
from flare_core.ct.reading import read_scan
from flare_core.errors import InputError
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workflows.images.store import SliceStore
from flare_core.workflows.removing.cases import remove_case
from flare_core.workflows.removing.copies import Places
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.viewing import CaseScan
from flare_core.workspace import JobState, Workspace
from tests.faults.scans import SITE, add, case_of, uploads_of


def test_a_table_case_leaves_no_trace_and_the_others_stay_as_they_were(traces):
    cohort = synthetic_cohort({"Mine": 6, "Partner": 6}, features=7)
    cohort.case_ids[2], cohort.features[2, 0] = "CASE-PLANTED", np.frombuffer(b"MEASURED", float)[0]
    patients = np.where(cohort.case_ids == "CASE-PLANTED", "PATIENT-PLANTED", cohort.case_ids)
    project = Workspace().create("Study")
    notes = ("'CASE-PLANTED' is odd.", "/slices/CASE-PLANTED is blank.", "Kept.")
    project.add_sites(replace(cohort, patients=patients, notes=notes), origin="a.csv")
    project.set_my_site("Mine")
    project.undo(project.answer("Mine", "CASE-PLANTED", "mild", who="A", note="NOTE-PLANTED").id)
    project.answer("Mine", "synthetic-0005", "severe", who="A", spot_check=True)
    project.runs.add(before := project.snapshot(), settings={}, seed=0, artefacts={"model": b"RUN-PLANTED" * 999})
    project.jobs.submit("adapt", "adapt", {"about": "JOB-PLANTED"})
    project.comparison_file.write_bytes(b"COMPARISON-PLANTED")

    with project.database.watch(), project.jobs.queue.database.watch():  # Open connections keep the logs on disk.
        project.enqueue("Mine", ["CASE-PLANTED", "synthetic-0006"])
        assert traces("MEASURED")
        remove_case(project, "Mine", "CASE-PLANTED")
        assert traces("PLANTED", "MEASURED") == []

    after, kept = project.snapshot(), cohort.case_ids != "CASE-PLANTED"
    assert after.cohort.case_ids.tolist() == cohort.case_ids[kept].tolist()
    assert np.array_equal(after.cohort.features, cohort.features[kept])
    assert np.array_equal(after.labels, before.labels[kept])
    assert np.array_equal(after.spot_check, before.spot_check[kept])
    assert (after.cohort.notes, after.added_since_draw, project.queued("Mine")) == (("Kept.",), 0, ["synthetic-0006"])
    with pytest.raises(InputError, match="not kept"):
        project.runs.add(before, settings={}, seed=0, artefacts={})
    with pytest.raises(InputError, match="deleted already"):
        remove_case(project, "Mine", "CASE-PLANTED")


def test_a_slice_goes_with_its_picture(project, traces):
    store = SliceStore(project, "Partner")
    store.pictures.mkdir(parents=True)
    for case in ("synthetic-0021", "synthetic-0022"):
        store.keep(case, Image.new("L", (16, 16)))
    remove_case(project, "Partner", "synthetic-0021")
    assert (list(store.pictures.iterdir()), traces("synthetic-0021")) == ([store.picture("synthetic-0022")], [])


def as_zip(folder, tmp_path):
    return [("export.zip", io.BytesIO((tmp_path / shutil.make_archive(tmp_path / "a", "zip", folder)).read_bytes()))]


def flat_and_twice(folder, tmp_path):
    """All files in one folder, each of them twice, with an index that lists every patient."""
    index = ("DICOMDIR", io.BytesIO(" ".join(path.name for path in folder.iterdir()).encode()))
    return [index, *((f"{n}.dcm", file) for n, (_, file) in enumerate(uploads_of(folder) + uploads_of(folder)))]


def with_a_letter(folder, tmp_path):
    letters = [(f"{path.name}/letter.txt", io.BytesIO(path.name.encode())) for path in folder.iterdir()]
    return uploads_of(folder) + letters


@pytest.mark.parametrize("upload", [None, as_zip, flat_and_twice, with_a_letter])
def test_a_scan_leaves_no_trace_and_the_others_can_still_be_read(project, export, upload, traces, tmp_path):
    folder, (first, doomed, last) = export
    own_files = sorted(folder.rglob("*"))
    intake = add(project, uploads=upload(folder, tmp_path)) if upload else add(project, folder)
    case, header = case_of(intake, doomed), pydicom.dcmread(next((folder / doomed / "CT").iterdir()))
    planted = (doomed, case, header.AccessionNumber, header.SeriesInstanceUID)
    project.answer(SITE, case, "severe", who="A")
    intake.outbox.mkdir()
    (intake.outbox / "results").write_text(doomed)
    assert {text for _, text in traces(*planted)} == set(planted)

    remove_case(project, SITE, case)
    assert traces(*planted) == []
    assert sorted(folder.rglob("*")) == own_files
    assert len(list(intake.store.folder.iterdir())) == len(intake.inventory().masks) // (1 + (upload is flat_and_twice))
    for patient in (first, last):
        found = CaseScan(intake, case_of(intake, patient)).whereabouts()
        assert intake.store.has(found.measurement)
        assert read_scan(found.series).image.GetDepth() == len(found.series.files)


def test_a_nifti_upload_goes_with_its_masks_even_after_the_workspace_has_moved(
    traces, flare_home, tmp_path, monkeypatch
):
    (tmp_path / "files").mkdir()
    for seed, name in enumerate(["ANNA", "BERT", "CARL"]):
        phantom = chest_phantom(seed, involvement=0.2, spacing_mm=(8, 8, 8))
        sitk.WriteImage(phantom.image, tmp_path / "files" / f"{name}_image.nii")
        sitk.WriteImage(image_like(phantom.lungs, phantom.image), tmp_path / "files" / f"{name}_lung.nii")
    monkeypatch.setenv("FLARE_HOME", str(tmp_path / "earlier"))
    add(Workspace().create("Study"), uploads=uploads_of(tmp_path / "files"))
    (tmp_path / "earlier").rename(flare_home)
    monkeypatch.setenv("FLARE_HOME", str(flare_home))

    intake = Intake(Workspace().open("Study"), SITE)
    for name in ("BERT", "CARL"):
        remove_case(intake.project, SITE, next(r["case_id"] for r in intake.record().scans if name in r["first_file"]))
    assert traces("BERT_", "CARL_") == []
    assert sorted(path.name for path in intake.folder.rglob("*.nii")) == ["ANNA_image.nii", "ANNA_lung.nii"]


def test_a_deleted_scan_stays_out_until_it_is_asked_for(project, export, traces):
    folder, patients = export
    intake, before = add(project, folder), project.cohort()
    remove_case(project, SITE, case := case_of(intake, patients[0]))
    add(project, folder)
    assert (traces(patients[0], case), intake.record().refused) == ([], ())
    project.renew_site(before.take(before.at(SITE)))
    assert case not in project.cohort().case_ids

    project.readmit(SITE)
    add(project, folder)
    assert project.cohort().case_ids[project.cohort().at(SITE)][-1] == case


@pytest.mark.parametrize("upload", [as_zip, with_a_letter, lambda folder, _: uploads_of(sorted(folder.iterdir())[0])])
def test_a_deleted_scan_that_is_uploaded_again_leaves_no_copy(project, export, upload, traces, tmp_path):
    folder, (doomed, kept, _) = export
    intake = add(project, uploads=uploads_of(folder))
    remove_case(project, SITE, case_of(intake, doomed))
    add(project, uploads=upload(folder, tmp_path))
    assert traces(doomed) == []
    assert all(Path(path).exists() for path in intake.record().paths)
    assert read_scan(CaseScan(intake, case_of(intake, kept)).series()).image.GetDepth()


def test_deleting_waits_for_scans_under_way_and_the_last_case_takes_its_site(project, export, traces):
    folder, patients = export
    intake = add(project, folder)
    cases = [case_of(intake, patient) for patient in patients]
    Intake.begin(project, SITE, str(folder))
    with pytest.raises(InputError, match="being added"):
        remove_case(project, SITE, cases[0])
    intake.discard()
    for case in cases:
        remove_case(project, SITE, case)
    assert ([site.name for site in project.sites()], traces(*patients, *cases)) == (["Mine", "Partner"], [])


def test_a_project_leaves_no_trace_though_a_job_goes_on_writing(project, export, traces):
    folder, patients = export
    intake, queue = add(project, uploads=uploads_of(folder)), project.jobs.queue
    job, started = project.jobs.submit("scans", "measure", {"site": SITE}), threading.Event()

    def measure():
        with queue.take_over("measure"):
            queue.claim("measure")
            started.set()
            while queue.report(job.id, []):
                time.sleep(0.01)
            intake.update(new_paths=(patients[0],))
            queue.finish(job.id, JobState.CANCELLED)

    (worker := threading.Thread(target=measure)).start()
    started.wait()
    Workspace().delete("Study")
    worker.join()
    assert traces(*patients, "synthetic-0001", "Both lower lobes", SITE) == []

    intake.update(new_paths=(patients[0],))  # as a job would that had not stopped in time
    assert (Workspace().names(), traces(*patients)) == ([], [])


paths = st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map(lambda parts: "/" + "/".join(parts) + ".dcm")


@given(st.sets(paths), st.sets(paths))
def test_a_cases_places_hold_all_its_files_and_nobody_elses(own, others):
    places = Places.of(own - others, apart_from=others)
    assert {path for path in own | others if path in places} == own - others
