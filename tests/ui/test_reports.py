"""The reports of real projects, and that nothing which leaves the hospital names a patient."""

import io
import logging
import re
import shutil
import sys
from base64 import b64decode
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from flare_core import read_table
from flare_core.audit import embeddings, projections
from flare_core.cli import main
from flare_core.ct.inventory import Refusal
from flare_core.progress import silent
from flare_core.ui import audit_job
from flare_core.ui.report_case import case_report
from flare_core.ui.report_site import site_report
from flare_core.ui.runs import RunView
from flare_core.ui.scores import card_in_force
from flare_core.workflows import auditing
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.images.store import SliceStore, png
from flare_core.workflows.images.viewing import heat_name
from flare_core.workflows.outcomes import Choice, Outcome, choose, model_file
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.jobs import measure_site, search_site
from flare_core.workflows.sharing import pack_site
from flare_core.workspace import Workspace
from tests.ui.planted import DAY, NAME, NUMBER, PLANTED, UID, planted_scans
from tests.workflows.in_process import measuring_here
from tests.workflows.marked_scans import add_scans, marked_phantom, write_series


@pytest.fixture(autouse=True)
def quick_maps(monkeypatch):
    """PCA stands in for t-SNE and UMAP, which take long to load."""
    monkeypatch.setattr(embeddings, "project", lambda points, _, seed: projections.project(points, "PCA", seed))
    monkeypatch.setattr(projections, "warm_up", lambda: None)
    monkeypatch.setattr(auditing, "warm_up", auditing.warm_up.__wrapped__)


@pytest.fixture(scope="module", autouse=True)
def no_pool():
    with measuring_here():
        yield


def trained(project, site, *, audit=True):
    project.set_my_site(site)
    adapt_project(project, {"method": "flare", "seed": 0, "device": "cpu"}, silent)
    if audit:
        auditing.audit_run(project, {"run": project.runs.latest().id}, silent)
    return view_of(project)


def view_of(project):
    run = project.runs.latest()
    return RunView(project, project.snapshot(), run, Outcome.load(project, run.id))


def pictures(report):
    return [b64decode(content) for content in re.findall(rb'base64,([^"]+)', report)]


def text(report):
    """Return a report's words, with a bar after each cell."""
    return unescape(re.sub(r"<[^>]*>", "", re.sub("</t[hd]>", "|", report.decode())))


def test_the_site_report_counts_every_case_once_and_scores_each_scanner(make_cohort):
    cohort = make_cohort({"mine": 60, "partner": 80}, gap=2)
    cohort.features[0] = np.nan
    scanners = np.array(["Acme", "Acme", "Zenith", "Zenith", ""] * 28, dtype=object)
    details = {"scanner": scanners, "slice_thickness_mm": (np.arange(140) % 7 + 1).astype(str).astype(object)}
    project = Workspace().create("Trial")
    project.add_sites(replace(cohort, details=details), origin="a.csv")
    project.hide_labels("mine", 5, seed=0)
    project.set_wrong_masks("mine", "case 1", True)
    Intake(project, "mine").update(refused=(Refusal("a", "b"), Refusal("c", "d")))
    view = trained(project, "mine")
    choose(project, view.run.id, Choice(threshold=0.3))
    report = site_report(view, card_in_force(view))
    words, table = text(report), view.outcome.predictions(view.snapshot, 0.3)

    clear = (table["needs_reader"] == "").sum()
    scored = (view.snapshot.hidden_labels[:60] >= 0) & (np.arange(60) > 1)
    flow = re.findall(r"\|(\d+)\|\d+%\|\n", words.partition("Labels")[0])
    assert list(map(int, flow)) == [62, 2, 1, 1, 58 - clear, clear, scored.sum()]
    right = (table["prediction"] == cohort.label_names[:60]).to_numpy()
    thick = np.arange(60) % 7 > 2
    for name, among in {
        "Zenith": scanners[:60] == "Zenith",
        "Not known": scanners[:60] == "",
        "Over 3 mm": thick,
    }.items():
        rows = among & scored
        shares = [right[rows & kind].mean() for kind in (True, cohort.labels[:60] == 1, cohort.labels[:60] == 0)]
        assert re.search(
            rf"{name}\|{rows.sum()}\|" + "".join(rf"{share:.0%} \(\d+ to \d+\)\|" for share in shares), words
        )
    assert "mine (my site)|not stated|60|mild: 5, severe: 5, hidden: 50|" in words
    assert "severe from a probability of 0.30, set by hand" in words
    assert "Scoring also excludes" in words
    assert words.count("On this map") == 6
    assert len(pictures(report)) == 10
    assert "stale" not in words
    project.reveal("mine")
    assert "These results are stale" in text(site_report(view_of(project), view.outcome.card))


@pytest.mark.parametrize(
    ("sizes", "classes", "unlabelled", "said"),
    [
        ({"mine": 12, "partner": 30}, 2, 12, "not known yet"),
        ({"mine": 36}, 3, 0, "Each class against the rest"),
    ],
)
def test_reports_without_local_labels_or_without_a_partner(make_cohort, sizes, classes, unlabelled, said):
    project = Workspace().create("Trial")
    project.add_sites(make_cohort(sizes, classes=classes, gap=2).without_labels(np.arange(unlabelled)), origin="a.csv")
    assert "there is no model yet" in text(case_report(project, project.snapshot(), None, 0))
    view = trained(project, "mine")
    assert said in text(site_report(view, view.outcome.card))
    first = view.outcome.predictions(view.snapshot, 0.5).iloc[0]
    words = text(case_report(project, view.snapshot, view, 0))
    assert re.search(rf"Predicted {first['prediction']} \(probability of .* {first['probability']:.2f}\)", words)
    assert f"Why {first['prediction']} and not" in words
    assert "Key slices" not in words


def test_a_scans_report_shows_the_opacity_on_the_patients_left(tmp_path):
    write_series(tmp_path / "scan", "HFP", marked_phantom())
    project = Workspace().create("Trial")
    add_scans(project, tmp_path / "scan")
    report = case_report(project, project.snapshot(), None, 0)
    assert "Case report: HFP 2000-01-01" in text(report)
    assert "Opacity|29 mL|0 mL|29 mL|" in re.sub(r"2[89]|30", "29", text(report))  # 6 x 12 x 16 voxels of 25 mm³
    yellow = []
    for content in pictures(report):
        red, green, blue = np.asarray(Image.open(io.BytesIO(content)), dtype=int).T
        yellow.append(np.argwhere((red > blue + 50) & (green > blue + 50)) / red.shape)
    assert [len(each) > 0 for each in yellow] == [True, True, False, True]
    assert all(each[:, 0].min() > 0.5 for each in yellow if len(each))
    assert yellow[0][:, 1].mean() > 0.5 > yellow[3][:, 1].mean()  # behind the middle, and above it

    shutil.rmtree(tmp_path / "scan")
    project.set_wrong_masks("North", project.cohort().case_ids[0], True)
    report = case_report(project, project.snapshot(), None, 0)
    assert len(pictures(report)) == 1
    assert "marked the segmentation as wrong" in text(report)
    assert not re.search(r" mL|CT-\d", text(report))


def test_a_slice_images_report_shows_it_and_its_heat_map(make_cohort):
    details = {"feature_set": np.full(40, "flare-slices-1 resnet18 0123abcd", dtype=object)}
    project = Workspace().create("Trial")
    project.add_sites(replace(make_cohort({"mine": 20, "partner": 20}), details=details), origin="slices")
    view, store = trained(project, "mine", audit=False), SliceStore(project, "mine")
    store.pictures.mkdir(parents=True)
    store.keep("case 0", Image.new("L", (8, 8)))
    project.runs.add_artefact(view.run.id, heat_name("case 0"), heat := png(Image.new("RGB", (8, 8), "red")))
    report = case_report(project, view.snapshot, view, 0)
    assert pictures(report) == [store.picture("case 0").read_bytes(), heat]
    assert "Reasons" not in text(report)


def test_the_results_page_has_the_audit_drawn_for_the_report(project, open_page, find, monkeypatch):
    monkeypatch.setattr(audit_job, "ensure_worker", lambda lane: None)
    view = trained(project, "Mine", audit=False)
    app = open_page("results")
    assert project.jobs.latest("audit") is None
    find(app.button, "Prepare the site report").click().run()
    assert project.jobs.latest("audit").arguments == {"run": view.run.id}
    auditing.audit_run(project, {"run": view.run.id}, silent)
    assert "Save the site report" in [button.proto.label for button in app.run().get("download_button")]


def assert_clean(*files):
    for content in files:
        for part in (re.sub(rb'base64,[^"]+', b"", content), *pictures(content)):
            assert not PLANTED.search(re.sub(rb'base64,[^"]+| (d|x|y|transform)="[^"]*"', b"", part))
        for start in range(8):  # as numbers in an array, wherever it starts
            for kind in (np.float64, np.float32):
                numbers = np.frombuffer(content[start:][: (len(content) - start) // 8 * 8], kind)
                assert not np.isin(numbers, np.array([DAY, f"{NUMBER}0"], dtype=kind)).any()


def test_identifiers_in_scans_file_names_and_notes_never_leave(phantom_export, tmp_path, caplog, capfd):
    caplog.set_level(logging.INFO)
    planted_scans(phantom_export[0], tmp_path / NAME)
    project = Workspace().create("Trial")
    intake = Intake.begin(project, "North", str(tmp_path / NAME))
    search_site(project, {"site": "North"}, silent)
    measure_site(project, {"site": "North"}, silent)
    assert PLANTED.search(str(intake.record().refused).encode())
    for case, label in zip(project.cohort().case_ids, ["mild", "severe"] * 2, strict=True):
        project.answer("North", case, label, who=f"Dr {NAME}", note=f"{NAME}, born {DAY}")
    view = trained(project, "North")
    assert_clean(
        pack_site(project, "North").content,
        model_file(project, view.run.id, 0.5),
        site_report(view, view.outcome.card),
        (caplog.text + "".join(capfd.readouterr())).encode(),
    )
    local = case_report(project, view.snapshot, view, 0)
    assert all(heading in text(local) for heading in ("Predicted", "Key slices", "Volumes and grade", "Reasons"))
    assert PLANTED.search(text(local).encode())


def test_identifiers_in_a_table_never_leave(make_cohort, tmp_path, monkeypatch, caplog, capfd):
    cohort = make_cohort({"mine": 30, "partner": 30}, gap=2)
    cohort.features[0] = np.nan  # Training names such a case in its notes.
    planted = {
        "case_id": [f"/data/{NAME}/{row}.nii" for row in range(60)],
        "patient_id": [f"{NAME} {row // 2}" for row in range(60)],
        "remark": f"{NAME} {UID}",
        "seen": int(DAY) + 10_000 * (np.arange(60) // 20),
        "key": int(f"{NUMBER}0") + 1_013 * np.arange(60),
        "feature_set": "flare-ct-1",
        "flags": f"{NAME} moved",
    }
    frame = pd.DataFrame(cohort.features, columns=cohort.feature_names)
    frame.assign(site=cohort.sites, label=cohort.label_names, **planted).to_csv(tmp_path / f"{NAME}.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["flare", "pack", f"{NAME}.csv", "--out", "a.flaresite"])
    with pytest.raises(SystemExit, match="0"):
        main()
    project = Workspace().create("Trial")
    project.add_sites(read_table(f"{NAME}.csv"), origin=f"{NAME}.csv")
    view = trained(project, "mine")
    assert_clean(
        (tmp_path / "a.flaresite").read_bytes(),
        pack_site(project, "mine").content,
        model_file(project, view.run.id, 0.5),
        site_report(view, view.outcome.card),
        (caplog.text + "".join(capfd.readouterr())).encode(),
    )
    for leak in (NAME.encode(), np.array([0, float(DAY)]).tobytes()):
        with pytest.raises(AssertionError):
            assert_clean(leak)
