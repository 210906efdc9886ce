import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from flare_core.ct.dicom.parsing import quiet
from flare_core.ct.inventory import FileRef
from flare_core.errors import InputError
from flare_core.slices.pictures import STRETCHED, read_picture, square

GREYS = np.add.outer(np.arange(32) * 5, np.arange(48) * 2).astype(np.uint8)


def read(path):
    with quiet():
        return read_picture(FileRef(str(path)))


def dicom(path, hu, **tags):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID, dataset.SOPClassUID = uid.ExplicitVRLittleEndian, uid.CTImageStorage
    dataset.set_pixel_data((hu + 2048).astype(np.uint16), "MONOCHROME2", 16)
    dataset.update({"Modality": "CT", "RescaleSlope": 1, "RescaleIntercept": -2048, "PatientID": "P7"} | tags)
    dataset.save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P", "LA"])
def test_the_colour_mode_leaves_no_trace(tmp_path, mode):
    Image.fromarray(GREYS).convert(mode).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read(tmp_path / "a.png").image, GREYS)


def test_sixteen_bits_are_stretched_and_not_clipped(tmp_path):
    Image.fromarray(GREYS.astype(np.uint16) * 9 + 30_000).save(tmp_path / "a.png")
    picture = read(tmp_path / "a.png")
    assert np.corrcoef(np.ravel(picture.image), GREYS.ravel())[0, 1] > 0.999
    assert picture.flag == STRETCHED


def test_a_photograph_is_turned_as_its_exif_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 3
    Image.fromarray(GREYS).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(read(tmp_path / "a.png").image, GREYS[::-1, ::-1])


def test_dicom_is_shown_in_the_lung_window_and_upright(tmp_path):
    hu = np.full((16, 16), -600)
    hu[0, :2] = -1350, 150
    assert np.array(read(dicom(tmp_path / "1", hu)).image)[0, :3].tolist() == [0, 255, 128]
    prone = read(dicom(tmp_path / "2", hu[::-1, ::-1], ImageOrientationPatient=[-1, 0, 0, 0, -1, 0]))
    assert (np.array(prone.image)[0, :3].tolist(), prone.patient) == ([0, 255, 128], "P7")


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"Modality": "MR"}, "no CT"),
        ({"RescaleIntercept": 0}, "not Hounsfield"),
        ({"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"]}, "scout"),
    ],
)
def test_dicom_that_is_no_ct_slice_is_refused(tmp_path, tags, cause):
    with pytest.raises(InputError, match=cause):
        read(dicom(tmp_path / "1.dcm", GREYS.astype(int) - 1000, **tags))


@pytest.mark.parametrize(("shape", "cause"), [((32, 32), "blank"), ((8, 8), "8 by 8"), ((16, 9000), "9,000 by 16")])
def test_blank_and_outsized_pictures_are_refused(tmp_path, shape, cause):
    Image.fromarray(np.zeros(shape, np.uint8)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "a.png")


@given(st.sampled_from(["PNG", "JPEG"]), st.floats(0, 0.8))
def test_a_file_that_is_cut_short_is_refused_by_name(tmp_path_factory, kind, share):
    content, path = io.BytesIO(), tmp_path_factory.mktemp("cut") / "cut.png"
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (64, 64), np.uint8)).save(content, kind)
    path.write_bytes(content.getvalue()[: int(share * content.tell())])
    with pytest.raises(InputError, match=r"cut\.png"):
        read(path)


def test_a_wide_picture_is_padded_and_a_tall_one_cropped_about_its_middle():
    assert np.flatnonzero(square(Image.new("L", (512, 256), 9))[:, 0])[[0, -1]].tolist() == [64, 191]
    tall = np.repeat(np.arange(256, dtype=np.uint8), 2)[:, None].repeat(256, axis=1)
    assert square(Image.fromarray(tall))[[0, -1], 0].tolist() == [64, 191]
