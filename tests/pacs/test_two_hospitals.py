"""Two installations, which share nothing but one file. All scans are synthetic."""

import csv
import logging
import sys

import pandas as pd
import pytest

from flare_core.cli import main
from flare_core.ct.phantoms.export import write_phantom_export
from flare_core.workflows.scans import pipeline
from tests.pacs.reading_back import complaints, summary_of

COARSE_MM = (8, 5, 5)


@pytest.fixture
def at(tmp_path, monkeypatch):
    """Return the `flare` command of a hospital, with its own folder and its own workspace."""

    def hospital(name):
        def flare(line):
            monkeypatch.chdir(tmp_path / name)
            monkeypatch.setenv("FLARE_HOME", str(tmp_path / name / "home"))
            monkeypatch.setattr(sys, "argv", ["flare", *line.split()])
            with pytest.raises(SystemExit) as stopped:
                main()
            return stopped.value.code

        (tmp_path / name).mkdir()
        return flare, tmp_path / name

    return hospital


def write_outcomes(path, cases):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("patient_id", "outcome"), *((case.patient_id, case.label) for case in cases)])


def test_from_the_partners_scans_to_results_in_the_local_pacs(at, orthanc, tmp_path, monkeypatch, capsys, caplog):
    caplog.set_level(logging.INFO)
    partner, there = at("partner")
    write_outcomes(there / "outcomes.csv", write_phantom_export(there / "ct", count=4, seed=1, spacing_mm=COARSE_MM))
    assert not partner("measure ct --site Partner --outcomes outcomes.csv --out features.csv")
    assert not partner("pack features.csv --out partner.flaresite")

    local, here = at("local")
    package = (there / "partner.flaresite").read_bytes()
    assert b"PHANTOM" not in package
    (here / "partner.flaresite").write_bytes(package)
    cases = write_phantom_export(tmp_path / "scanner", count=4, seed=2, spacing_mm=COARSE_MM)
    cases.sort(key=lambda case: case.involvement_percent)
    orthanc.load(tmp_path / "scanner")
    write_outcomes(here / "outcomes.csv", [cases[0], cases[-1]])
    for name, text in orthanc.environment.items():
        monkeypatch.setenv(name, text)

    assert not local("pacs search --description chest --out studies.csv")
    assert "neither a study's UID nor" in local("pacs fetch outcomes.csv --out ct")
    assert "1 not fetched" in local(f"pacs fetch 1.2.3 --url {orthanc.pacs.url} --timeout 9 --out ct")
    assert not local("pacs fetch studies.csv --out ct")
    assert not local("measure ct --site Local --outcomes outcomes.csv --key-out key.csv --out features.csv")
    assert not local("adapt partner.flaresite features.csv --target Local --no-score --out predictions.csv")
    capsys.readouterr()  # `flare measure` has listed the patients who lack an outcome.
    monkeypatch.delattr(pipeline, "measure_scan")  # No scan is measured twice.
    for line, said in (("", "4 sent."), ("", "4 already there."), (" --out files", "4 saved.")):
        assert not local(f"pacs send ct --predictions predictions.csv{line}")
        assert said in (printed := capsys.readouterr()).out
        assert not any(word in f"{printed} {caplog.text}" for word in ("PHANTOM", orthanc.password))

    table = pd.read_csv(here / "predictions.csv", keep_default_na=False).merge(pd.read_csv(here / "key.csv"))
    predicted = table.set_index("hospital_id")
    reports = {report.PatientID: report for report in orthanc.results("SR")}
    assert [seg.PatientID for seg in orthanc.results("SEG")] == list(reports) == sorted(predicted.index)
    for case in cases:
        summary, row = summary_of(reports[case.patient_id]), predicted.loc[case.patient_id]
        assert summary["Involvement"] == pytest.approx(case.involvement_percent, abs=2)
        assert summary["Probability"] == pytest.approx(row["probability"], abs=1e-3)
        said = [summary["Prediction"], summary["CT grade"], summary.get("Needs a reader", "")]
        assert said == list(row[["prediction", "ct_grade", "needs_reader"]])
    assert [predicted["prediction"][case.patient_id] for case in (cases[0], cases[-1])] == ["mild", "severe"]
    assert [complaints(path) for path in sorted((here / "files").iterdir())[:2]] == [[], []]

    fetched = sorted((here / "ct").rglob("*"))
    assert not local("pacs fetch studies.csv --out ct")
    assert sorted((here / "ct").rglob("*")) == fetched  # FLARE's own results do not come back.
    assert not any(orthanc.password.encode() in path.read_bytes() for path in here.rglob("*") if path.is_file())
