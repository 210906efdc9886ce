import subprocess
import sys

import numpy as np
import pytest
import SimpleITK as sitk
from safetensors import safe_open
from scipy import ndimage

from flare_core.ct.grid import image_like, working_image
from flare_core.ct.phantoms.anatomy import chest_phantom
from flare_core.ct.scan import GivenMasks, Lesion, Lobe, Lung
from flare_core.ct.segmentation.card import NOISE_FLOOR_PERCENT, SEGMENTER_VERSION, WEIGHTS
from flare_core.ct.segmentation.segmenter import segment
from flare_core.errors import Cancelled, InputError


def dice(first, second):
    return 2 * np.sum((first > 0) & (second > 0)) / (np.count_nonzero(first) + np.count_nonzero(second))


def percent(masks):
    return 100 * np.count_nonzero(masks.lesions) / np.count_nonzero(masks.lungs)


@pytest.fixture(scope="module")
def chest():
    return chest_phantom(0, involvement=0.2, spacing_mm=(1.5, 1.5, 1.5))


@pytest.fixture(scope="module")
def found(chest):
    return segment(chest.image, device="cpu")


def test_the_weights_are_small_and_carry_the_version():
    assert WEIGHTS.stat().st_size < 5e6
    with safe_open(WEIGHTS, "np") as file:
        assert file.metadata()["version"] == SEGMENTER_VERSION


def test_a_phantom_gets_its_lungs_sides_and_lesions(chest, found):
    assert min(dice(found.lungs == side, chest.lungs == side) for side in Lung) > 0.93
    assert dice(found.lesions, chest.lesions) > 0.7
    assert not found.lesions[found.lungs == 0].any()
    assert found.flags == ()


def test_lungs_without_lesions_are_a_valid_case_below_the_noise_floor():
    assert percent(segment(working_image(chest_phantom(1, involvement=0).image))) < NOISE_FLOOR_PERCENT


def test_a_solid_ball_within_a_lung_is_consolidation(chest):
    hu = sitk.GetArrayFromImage(chest.image)
    depth = ndimage.distance_transform_edt(chest.lungs[::3, ::3, ::3])
    z, y, x = np.ogrid[tuple(slice(size) for size in hu.shape)]
    level, row, column = 3 * np.array(np.unravel_index(depth.argmax(), depth.shape))
    ball = (z - level) ** 2 + (y - row) ** 2 + (x - column) ** 2 < 13**2
    hu[ball] = 30
    assert np.mean(segment(image_like(hu, chest.image)).lesions[ball] == Lesion.CONSOLIDATION) > 0.9


def test_precision_barely_matters(chest, found, monkeypatch):
    monkeypatch.setattr("flare_core.device.has_bfloat16", lambda device: False)
    assert dice(segment(chest.image, device="cpu").lesions, found.lesions) > 0.99


def test_progress_can_cancel(chest):
    def cancel(update):
        raise Cancelled

    with pytest.raises(Cancelled):
        segment(chest.image, progress=cancel)


@pytest.mark.parametrize(
    ("crop", "where"),
    [
        (np.s_[:, :, :140], "at the top"),
        (np.s_[:, :, 90:], "at the bottom"),
        (np.s_[65:, :, :], "by the field of view"),
    ],
)
def test_lungs_partly_in_the_scan_are_flagged(chest, crop, where):
    (flag,) = segment(chest.image[crop]).flags
    assert f"cut off {where}." in flag


def test_an_airless_lung_is_refused_and_never_mild(chest):
    hu = sitk.GetArrayFromImage(chest.image)
    hu[chest.lungs == Lung.LEFT] = 20
    with pytest.raises(InputError, match="left lung was found"):
        segment(image_like(hu, chest.image))


@pytest.mark.parametrize("side", Lung)
def test_one_lung_in_the_field_of_view_is_flagged_and_keeps_its_side(chest, side):
    middle = chest.image.GetWidth() // 2
    result = segment(chest.image[:middle] if side is Lung.RIGHT else chest.image[middle:])
    assert np.mean(result.lungs[result.lungs > 0] == side) > 0.98
    assert "field of view" in result.flags[0]


def test_a_missing_lung_is_flagged_and_the_other_keeps_its_side(chest):
    hu = sitk.GetArrayFromImage(chest.image)
    hu[..., : hu.shape[2] // 2][hu[..., : hu.shape[2] // 2] > -990] = 30
    lungs = (chest.lungs == Lung.LEFT).astype(np.uint8)
    result = segment(image_like(hu, chest.image), GivenMasks(lungs=lungs, lesions=0 * lungs))
    assert np.array_equal(result.lungs, Lung.LEFT * lungs)
    assert any("right lung" in flag for flag in result.flags)


def not_a_chest(kind):
    rng = np.random.default_rng(0)
    z, y, x = np.ogrid[-60:60:1.5, -120:120:1.5, -150:150:1.5]
    trunk = np.broadcast_to((y / 105) ** 2 + (x / 140) ** 2 < 1, (80, 160, 200))
    hu = np.where(trunk, 0.0, -1000.0)
    if kind == "blank":
        return 0 * hu
    if kind == "noise":
        return rng.uniform(-1000, 1000, hu.shape)
    if kind == "head":
        radius = np.sqrt((z / 90) ** 2 + (y / 95) ** 2 + (x / 75) ** 2)
        hu = np.select([radius < 0.9, radius < 1], [30.0, 1000.0], -1000.0)
        hu[z**2 + (y + 55) ** 2 + (abs(x) - 22) ** 2 < 18**2] = -1000
    if kind == "abdomen":
        hu[(z / 50) ** 2 + ((y + 30) / 35) ** 2 + ((x - 50) / 45) ** 2 < 1] = -1000
    return hu + rng.normal(0, 10, hu.shape)


@pytest.mark.parametrize("kind", ["blank", "noise", "water", "head", "abdomen"])
def test_what_is_not_a_chest_is_refused_by_name(kind):
    image = sitk.GetImageFromArray(not_a_chest(kind).astype(np.int16))
    image.SetSpacing((1.5, 1.5, 1.5))
    with pytest.raises(InputError, match=f"No lungs were found: the scan seems to be [^.]*{kind}"):
        segment(image)


@pytest.mark.parametrize(
    ("levels", "seems"), [(np.s_[:65], "abdomen"), (np.s_[110:124], "slab"), (np.s_[110:111], "mm")]
)
def test_a_fragment_of_the_lungs_is_refused(chest, levels, seems):
    with pytest.raises(InputError, match=seems):
        segment(chest.image[:, :, levels])


def test_given_masks_come_back_as_they_are(chest):
    given = GivenMasks(
        lungs=chest.lungs, sided=True, lesions=chest.lesions.clip(0, 1), lobes=chest.lobes, flags=("A.",)
    )
    result = segment(chest.image, given)
    assert np.array_equal(result.lungs, chest.lungs)
    assert np.array_equal(result.lobes, chest.lobes)
    assert np.array_equal(result.lesions > 0, chest.lesions > 0)
    assert result.flags == ("A.",)


def test_with_both_masks_given_torch_is_not_loaded():
    script = """
import sys
from flare_core.ct.phantoms.anatomy import chest_phantom
from flare_core.ct.scan import GivenMasks
from flare_core.ct.segmentation.segmenter import segment
chest = chest_phantom(0, involvement=0.1, spacing_mm=(4, 3, 3))
segment(chest.image, GivenMasks(lungs=chest.lungs, lesions=chest.lesions))
print("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_consolidation_starts_at_minus_300_hu(chest):
    hu, lesions = sitk.GetArrayFromImage(chest.image), np.zeros_like(chest.lungs)
    two = tuple(np.argwhere(chest.lungs)[[1000, 2000]].T)
    hu[two], lesions[two] = (-301, -300), 1
    result = segment(image_like(hu, chest.image), GivenMasks(lungs=chest.lungs, lesions=lesions))
    assert result.lesions[two].tolist() == [Lesion.GROUND_GLASS, Lesion.CONSOLIDATION]


def test_given_lungs_bound_the_lesions_of_the_network(chest, found):
    lungs = (chest.lungs > 0).astype(np.uint8)
    result = segment(chest.image, GivenMasks(lungs=lungs))
    assert np.array_equal(result.lungs > 0, lungs)
    assert not result.lesions[lungs == 0].any()
    assert dice(result.lesions, found.lesions) > 0.9


def test_given_lesions_extend_the_lungs_of_the_network(chest, found):
    lesions = np.roll(chest.lesions > 0, 5, axis=1)
    assert (lesions & (found.lungs == 0)).any()
    result = segment(chest.image, GivenMasks(lesions=lesions.astype(np.uint8)), device="cpu")
    assert np.array_equal(result.lesions > 0, lesions)
    assert np.array_equal(result.lungs > 0, lesions | (found.lungs > 0))


def test_lesions_left_out_of_given_lobes_join_the_nearest(chest):
    lesions = np.zeros_like(chest.lungs)
    lesions[70:85] = chest.lobes[70:85] == Lobe.LEFT_LOWER
    lesions[:, : np.nonzero(lesions)[1].max() - 12] = 0
    outside = 1 - lesions
    given = GivenMasks(lungs=chest.lungs * outside, sided=True, lesions=lesions, lobes=chest.lobes * outside)
    result = segment(chest.image, given)
    assert np.array_equal(result.lungs, chest.lungs)
    assert np.array_equal(result.lobes, chest.lobes)
    assert "added to the lungs" in result.flags[-1]


def test_a_lesion_mask_that_misses_the_lungs_is_refused(chest):
    lesions = np.zeros_like(chest.lungs)
    lesions[:5, 100:120, 100:120] = 1
    with pytest.raises(InputError, match="misses the lungs"):
        segment(chest.image, GivenMasks(lungs=chest.lungs, lesions=lesions))


@pytest.mark.parametrize("where", [np.s_[:15, 90:140, 70:110], np.s_[:, :20, :20], np.s_[:], np.s_[:0]])
def test_a_lung_mask_on_the_liver_the_air_everything_or_nothing_is_refused(chest, where):
    lungs = np.zeros_like(chest.lungs)
    lungs[where] = 1
    with pytest.raises(InputError, match="The lung mask"):
        segment(chest.image, GivenMasks(lungs=lungs))
