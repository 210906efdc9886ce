from pathlib import Path

import pandas as pd
import pytest

from flare_core import read_table


def test_a_package_is_shown_saved_and_adapted_from(flare, capsys, make_cohort, write_table):
    assert flare("pack cases.csv") == 0
    assert "Nothing was written" in capsys.readouterr().out
    assert flare("pack cases.csv --site north --name Partner --meaning clinical --out p.flaresite") == 0
    shown = capsys.readouterr().out
    assert "Cases at Partner: 60 cases of 60 patients: 30 mild, 30 severe. Labels mean: clinical status." in shown
    assert read_table("p.flaresite").site_names == ("Partner",)

    mine = make_cohort({"mine": 40}, seed=1)
    write_table(mine.without_labels(mine.labelled), "mine.csv")
    assert flare("adapt p.flaresite mine.csv --target mine --positive severe --no-score --out out.csv") == 0
    assert (pd.read_csv("out.csv")["prediction"] == mine.label_names).mean() > 0.8


def test_the_name_of_a_folder_of_slices_stays_behind(flare, write_slices, tiny_encoder):
    write_slices(Path("Zzyzx"), 4)
    assert flare(f"pack Zzyzx --encoder {tiny_encoder} --out north.flaresite") == 0
    assert b"Zzyzx" not in Path("north.flaresite").read_bytes()
    assert read_table("north.flaresite").site_names == ("north",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--out p.csv", "ends in .flaresite"),
        ("--name A --out p.flaresite", "Choose one with --site"),
        ("--meaning odd --out p.flaresite", "not 'odd'"),
    ],
)
def test_wrong_options_write_nothing(flare, options, message):
    assert message in flare(f"pack cases.csv {options}")
    assert not list(Path().glob("p.*"))
