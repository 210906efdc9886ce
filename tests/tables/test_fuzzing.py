"""Whatever a file holds, its reader gives a cohort that a project can take, or a message. FLARE_FUZZ runs longer."""

import gzip
import io
import json
import os
import pickle
import random
import zipfile
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest

from flare_core import InputError, pack, read_table
from flare_core.exchange.package_contents import contents
from flare_core.methods.card import MODEL_FILE
from flare_core.packing import Format
from flare_core.tables import package
from flare_core.tables.package import PACKAGE_FILE, Package
from flare_core.workspace.matrices import Matrix

ROUNDS = int(os.environ.get("FLARE_FUZZ", "60"))
FRAME = pd.DataFrame(
    {
        "case_id": list("abcdef"),
        "patient_id": list("ppqqrs"),
        "site": ["north", "south"] * 3,
        "label": ["mild", "severe", None] * 2,
        "feature_set": "flare-ct-1",
        "gray_mean": [1.5, -2, None, 4e3, 5, 6],
        "volume_ml": [3, 1, 4, 1, 5, 9],
    }
)
SCRAPS = [
    b"",
    b"\x00",
    b"\xff\xfe",
    b'"',
    b",",
    b";",
    b"\t",
    b"\n",
    b"\r",
    b"1e999",
    b"-",
    b"nan",
    b"9" * 30,
    "é٣".encode(),
]
VALUES = [None, True, -1, 1e308, "", " ", "\x1b[2J", "\ud800", "north", "Mild", "x" * 2000, [], [[]], {}, {"name": "a"}]


def spoilt(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        at, scrap = rng.randrange(len(content) + 1), rng.choice([*SCRAPS, *[rng.randbytes(1)] * 8])
        content[at : at + rng.choice([len(scrap)] * 12 + [0, 7, len(content)])] = scrap
    return bytes(content)


def is_read(name, content):
    try:
        cohort = read_table((name, content))
    except InputError as error:
        assert name in str(error)  # noqa: PT017
        return False
    assert not np.isinf(cohort.features).any()
    for site in cohort.site_names:
        assert len(Matrix.of(cohort.take(cohort.at(site))).cohort()) == len(set(cohort.case_ids[cohort.at(site)]))
    assert "".join([*cohort.site_names, *cohort.classes, *cohort.feature_names, *cohort.case_ids]).encode()
    return True


@pytest.fixture(scope="module")
def good():
    return pack(read_table(("a.parquet", FRAME.to_parquet()))).content


def workbook(rng):
    """Spoil a member of the archive, since its checksum would catch a change from outside."""
    whole, result = io.BytesIO(), io.BytesIO()
    FRAME.to_excel(whole, index=False)
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            target.writestr(name, spoilt(source.read(name), rng) if "sheet1" in name else source.read(name))
    return result.getvalue()


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.parquet", "a.xlsx"])
def test_spoilt_tables(name):
    text, parquet = FRAME.to_csv(index=False), FRAME.to_parquet(compression=None)
    make = {
        "a.csv": lambda rng: spoilt(text.encode(), rng),
        "a.tsv": lambda rng: spoilt(text.replace(",", "\t").encode("utf-16"), rng),
        "a.csv.gz": lambda rng: spoilt(gzip.compress(text.encode(), mtime=0), rng),
        "a.parquet": lambda rng: spoilt(parquet, rng),
        "a.xlsx": workbook,
    }[name]
    assert not all([is_read(name, make(random.Random(seed))) for seed in range(ROUNDS)])  # noqa: C419


@pytest.mark.filterwarnings("error")
def test_faults_that_longer_runs_have_found():
    parquet = FRAME.to_parquet(compression=None)
    assert not is_read("a.parquet", parquet.replace(b"gray_mean", b"gray\xc2mean"))
    assert not is_read("a.parquet", parquet.replace(b"north", b"no\xffth"))
    assert not is_read("a.csv", b"id,a,b\nx,1,2\ny\xe3")


def test_any_change_to_a_packages_bytes_is_refused(good):
    for seed in range(5 * ROUNDS):
        content = spoilt(good, random.Random(seed))
        if is_read("a.flaresite", content):  # Only the padding of the list of arrays may change unnoticed.
            assert Package.read(("a.flaresite", content)).to_bytes() == good


def test_packages_with_a_right_checksum_and_wrong_content(good):
    outcomes = set()
    for seed in range(5 * ROUNDS):
        rng, (header, arrays) = random.Random(seed), PACKAGE_FILE.unpack(good, "")
        if seed % 2:
            name = rng.choice(sorted(arrays))
            one = arrays.pop(name)
            others = [one[:0], one[1:], one[None], one.T, one + 1, one - 2, one * 0, one + np.inf, one > 0, one.ravel()]
            arrays[rng.choice([name] * 9 + ["other"])] = rng.choice(others)
        else:
            holder, key = header, rng.choice(sorted(header))
            while holder[key] and isinstance(holder[key], dict | list) and rng.random() < 0.8:
                holder = holder[key]
                key = rng.choice(sorted(holder) if isinstance(holder, dict) else range(len(holder)))
            holder[key] = deepcopy(rng.choice(VALUES))
        content = PACKAGE_FILE.pack(header, arrays)
        outcomes.add(read := is_read("a.flaresite", content))
        if read:
            assert json.dumps(contents(Package.read(("a.flaresite", content))), ensure_ascii=False).isprintable()
    assert outcomes == {True, False}


def test_foreign_newer_and_oversized_files_are_refused_and_run_nothing(good, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for content in (b"", FRAME.to_csv().encode(), pickle.dumps(Marker()), MODEL_FILE.pack({}, {}), good[:-1]):
        with pytest.raises(InputError, match=r"a\.flaresite is not a FLARE site package file, or it is damaged"):
            read_table(("a.flaresite", content))
    assert not (tmp_path / "ran").exists()
    with pytest.raises(InputError, match="newer release"):
        read_table(("a.flaresite", Format(PACKAGE_FILE.kind, PACKAGE_FILE.version + 1).pack({"new": 1}, {})))
    with (tmp_path / "big.flaresite").open("wb") as sparse:
        sparse.truncate(package.MAX_PACKAGE_BYTES + 1)
    with pytest.raises(InputError, match=r"larger than 1\.1 GB"):
        read_table(tmp_path / "big.flaresite")
    with pytest.raises(InputError, match="cannot be read"):
        read_table(tmp_path / "absent.flaresite")
