import shutil

import pandas as pd
from typer.testing import CliRunner

from flare_core.cli import cli
from flare_core.errors import InputError


def run(*words):
    return CliRunner().invoke(cli, list(map(str, words)))


def test_adapt_and_predict_take_folders(slice_folders, tiny_encoder, tmp_path):
    model, out, encoder = tmp_path / "m.flare", tmp_path / "p.csv", ("--encoder", tiny_encoder)
    adapted = run(
        "adapt",
        *slice_folders.values(),
        "--target",
        "mine",
        "--keep-labels",
        3,
        "--save",
        model,
        "--out",
        out,
        *encoder,
    )
    assert "Method spreading" in adapted.output
    new = tmp_path / "new"
    shutil.copytree(slice_folders["mine"] / "covid", new / "Patient 1")
    (new / "Patient 1" / "cut.png").write_bytes(b"\x89PNG")

    extras = "--patients-out", tmp_path / "patients.csv", "--heat-maps", tmp_path / "heat"
    predicted = run("predict", model, new, "--out", out, *extras, *encoder)
    assert isinstance(predicted.exception, InputError)
    assert "Patient 1/cut.png" in str(predicted.exception)
    assert pd.read_csv(out)["prediction"].value_counts().to_dict() == {"covid": 15}
    assert pd.read_csv(tmp_path / "patients.csv").iloc[0, :2].tolist() == ["Patient 1", 16]
    assert len(list((tmp_path / "heat" / "Patient 1").glob("*.heat.png"))) == 15
