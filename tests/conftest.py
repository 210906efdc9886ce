import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from PIL import Image

from flare_core.cohort import Cohort

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def flare_home(tmp_path, monkeypatch):
    """Keep every test out of the user's own workspace."""
    monkeypatch.setenv("FLARE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets; a test that asks for it is skipped where it is absent."""
    folder = Path(os.environ.get("FLARE_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("FLARE_TEST_DATA does not name a folder of real data")
    return folder


@pytest.fixture(scope="session")
def make_cohort():
    """Return a builder of sites that share a signal in their first features, each on a scale of its own."""

    def make(sizes, *, classes=2, features=12, gap=3.0, severe_share=None, seed=0):
        rng = np.random.default_rng(seed)
        names = ("mild", "severe") if classes == 2 else tuple(f"grade {index}" for index in range(classes))
        sites = np.repeat(np.array(list(sizes), dtype=object), list(sizes.values()))
        labels = np.concatenate([np.arange(size) % classes for size in sizes.values()])
        for site, share in (severe_share or {}).items():
            labels[sites == site] = rng.random(sizes[site]) < share
        values = rng.normal(size=(len(sites), features))
        values[np.arange(len(sites)), labels] += gap / np.sqrt(2)
        for site in sizes:
            values[sites == site] = values[sites == site] * rng.uniform(1, 50, features) + rng.normal(0, 99, features)
        ids = np.array([f"case {row}" for row in range(len(sites))], dtype=object)
        return Cohort(
            case_ids=ids,
            sites=sites,
            patients=ids,
            labels=labels,
            classes=names,
            positive=names[-1],
            features=values,
            feature_names=tuple(f"feature {column}" for column in range(features)),
            views=tuple(("gray", "texture", "texture")[column % 3] for column in range(features)),
        )

    return make


@pytest.fixture(scope="session")
def write_table():
    """Return a function that saves a cohort as a CSV file."""

    def write(cohort, path):
        frame = pd.DataFrame(cohort.features, columns=cohort.feature_names)
        frame.assign(case_id=cohort.case_ids, site=cohort.sites, label=cohort.label_names).to_csv(path, index=False)
        return path

    return write


@pytest.fixture(scope="session")
def phantom_export(tmp_path_factory):
    """A folder of four coarse synthetic DICOM studies with their masks, and the truth about each. Do not change it."""
    from flare_core.ct.phantoms.export import write_phantom_export

    folder = tmp_path_factory.mktemp("export")
    return folder, write_phantom_export(folder, count=4, seed=7, spacing_mm=(6, 3, 3))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a small untrained network in timm's format, which needs no download."""
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    folder, arguments = tmp_path_factory.mktemp("encoder"), {"channel_multiplier": 0.25}
    network = timm.create_model("test_efficientnet", **arguments)
    with torch.no_grad():
        for _ in range(30):  # Settle the batch norms.
            network(torch.randn(4, 3, 8, 8).repeat_interleave(8, 2).repeat_interleave(8, 3))
    save_file(network.state_dict(), folder / "model.safetensors")
    usage = {"tag": "tiny", "mean": [0.5] * 3, "std": [0.25] * 3}
    config = {"architecture": "test_efficientnet", "model_args": arguments, "pretrained_cfg": usage}
    (folder / "config.json").write_text(json.dumps(config))
    return str(folder)


@pytest.fixture(scope="session")
def write_slices():
    """Return a writer of synthetic slices, a subfolder a class. COVID is a patch in the lung on the picture's left."""

    def write(folder, count, *, seed=0, brightness=200):
        rng, (rows, columns) = np.random.default_rng(seed), np.mgrid[:96, :128]
        for number in range(count):
            label = ("non-covid", "covid")[number % 2]
            greys = np.full((96, 128), float(brightness))
            for middle in (36, 92):
                greys[np.hypot((rows - 48) / 1.5, columns - middle) < 22] = 40
            if label == "covid":
                greys[np.hypot(rows - rng.uniform(42, 54), columns - 36) < 17] = 140
            (folder / label).mkdir(parents=True, exist_ok=True)
            noisy = (greys + rng.normal(0, 5, greys.shape)).clip(0, 255).astype(np.uint8)
            Image.fromarray(noisy).save(folder / label / f"{number:03}.png")
        return folder

    return write
