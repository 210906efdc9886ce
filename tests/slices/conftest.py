import pytest

import flare_core


@pytest.fixture(scope="session")
def slice_folders(tmp_path_factory, write_slices):
    root = tmp_path_factory.mktemp("slices")
    return {
        "partner": write_slices(root / "partner", 24),
        "mine": write_slices(root / "mine", 30, seed=1, brightness=240),
    }


@pytest.fixture(scope="session")
def slice_cohort(slice_folders, tiny_encoder, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLARE_HOME", str(tmp_path_factory.mktemp("home")))
        return flare_core.read_images(slice_folders, encoder=tiny_encoder)
