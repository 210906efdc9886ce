"""The limits on size that no reader's own tests cover, and that docs/limits.md states them as the code has them."""

import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from flare_core.ct import archives, geometry
from flare_core.ct.dicom import parsing
from flare_core.ct.volumes import volume
from flare_core.errors import InputError
from flare_core.evaluation.comparison import plan
from flare_core.features.radiomics import levels
from flare_core.methods import registry
from flare_core.slices import limits as slices
from flare_core.tables import classes, limits, package, read_table
from flare_core.ui import backups
from flare_core.workspace import readings

STATED = {
    "A table": f"{limits.MAX_ROWS:,} rows, {limits.MAX_COLUMNS:,} columns, {limits.MAX_CELLS // 10**6} million cells",
    "Classes": f"{classes.MAX_CLASSES}",
    "A CSV or TSV": f"{limits.MAX_TEXT_BYTES / 1e9:g} GB",
    "A workbook": f"{limits.MAX_WORKBOOK_BYTES / 1e6:g} MB",
    "A site package": f"{package.MAX_PACKAGE_BYTES / 1e9:g} GB, {package.MAX_SITES:,} sites",
    "A volume": f"{geometry.MAX_VOXELS // 10**6} million voxels",
    "A NIfTI or NRRD": f"{archives.MAX_FILE_BYTES / 1e9:g} GB of voxels, {volume.MAX_AXIS:,} along an axis",
    "A ZIP": f"{archives.MAX_FILE_BYTES / 1e9:g} GB a member; {archives.MAX_EXPANSION}-fold",
    "A deflated DICOM file": f"{parsing.MAX_INFLATED_BYTES / 1e6:g} MB",
    "Grey levels of a region": f"{levels.MOST_LEVELS:,}",
    "A site of slice images": f"{slices.MOST_SLICES:,} slices",
    "A slice image": f"{slices.MOST_FILE_BYTES / 1e6:g} MB, {slices.LEAST_SIDE_PX} to {slices.MOST_SIDE_PX:,} pixels",
    "A model file": f"{registry.MOST_MODEL_BYTES / 2**30:g} GiB",
    "A comparison": f"{plan.MOST_PARTITIONS} partitions",
    "A reader's note": f"{readings.MOST_NOTE_CHARACTERS:,} characters",
    "A backup saved through the browser": f"{backups.MOST_DOWNLOAD_BYTES / 1e9:g} GB",
}


def test_the_docs_state_the_limits_that_hold():
    text = (Path(__file__).parents[2] / "docs" / "limits.md").read_text(encoding="utf-8")
    assert [what for what, limit in STATED.items() if f"| {what} | {limit}" not in text] == []


@pytest.mark.parametrize(("name", "limit"), [("a.csv", "MAX_TEXT_BYTES"), ("a.xlsx", "MAX_WORKBOOK_BYTES")])
def test_a_table_of_too_many_bytes_is_refused(name, limit, tmp_path, monkeypatch):
    table = pd.DataFrame({"case_id": range(100), "volume": np.arange(100) ** 0.5})
    (table.to_csv if name.endswith("csv") else table.to_excel)(tmp_path / name, index=False)
    monkeypatch.setattr(limits, limit, 1000)
    with pytest.raises(InputError, match="the most that FLARE reads in this format"):
        read_table(tmp_path / name)


def test_a_series_of_too_many_voxels_is_refused_by_its_headers():
    def fault(slices):
        positions = np.arange(slices)[:, None] * [0, 0, 1.0]
        return geometry.SliceGeometry(shape=(1000, 1000), plane_mm=np.eye(3)[:2] / 2, positions_mm=positions).fault()

    assert (fault(700), fault(701)) == ("", "It would have more than the limit of 700,000,000 voxels.")


def test_a_model_file_that_is_too_large_is_not_read(tmp_path, monkeypatch):
    (tmp_path / "large.flare").write_bytes(bytes(11))
    monkeypatch.setattr(registry, "MOST_MODEL_BYTES", 10)
    monkeypatch.delattr(registry, "model_from_bytes")
    with pytest.raises(InputError, match="not a FLARE model"):
        registry.load_model(tmp_path / "large.flare")


def test_too_many_partitions_are_refused():
    with pytest.raises(InputError, match="from 2 to 100"):
        plan.Plan(target="Mine", partitions=101)


def test_a_value_too_large_for_the_store_is_refused(project):
    with pytest.raises(InputError, match="over 1 GB"), project.database.write() as db:
        db.execute("UPDATE matrices SET features = zeroblob(?)", (db.getlimit(sqlite3.SQLITE_LIMIT_LENGTH) + 1,))
    assert len(project.cohort()) == 50
