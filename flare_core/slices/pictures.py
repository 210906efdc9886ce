"""One PNG, JPEG or DICOM file as a grey picture, and that picture as the square that an encoder reads."""

import io
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from flare_core.ct.dicom.parsing import blaming, is_dicom
from flare_core.ct.files import file_size, open_file
from flare_core.ct.inventory import FileRef
from flare_core.errors import InputError
from flare_core.slices.dicom import dicom_picture
from flare_core.slices.limits import MOST_FILE_BYTES, check_size

Pixels = NDArray[np.uint8]

FORMATS = ("PNG", "JPEG")
SIDE_PX = 256
KEPT_SIDE_PX = 768  # enough for a reader
DEEP_MODES = ("I", "I;16", "F")
DEEP_LEVELS = (0.001, 0.999)
STRETCHED = "It has 16 bits and no known units, so its greys were stretched from its darkest to its brightest."


@dataclass(frozen=True)
class Slice:
    """Where a case's image is, and the encoder that made its features: a name on the model hub, or a folder."""

    file: FileRef
    encoder: str


@dataclass(frozen=True, eq=False)
class Picture:
    """A slice in 8-bit grey. Colour mode and file format, which can give a label away, are gone.

    Attributes:
        patient: A DICOM file's patient id; otherwise empty.
        flag: What was assumed in reading it, or empty.
    """

    image: Image.Image
    patient: str = ""
    flag: str = ""


def read_picture(file: FileRef) -> Picture:
    """Read one file. Call it inside `ct.dicom.parsing.quiet`."""
    with blaming(file), open_file(file) as stream:
        if file_size(file) > MOST_FILE_BYTES:
            raise InputError(f"{file} is larger than the limit of {MOST_FILE_BYTES // 10**6} MB for one slice.")
        content = io.BytesIO(stream.read())
        picture = Picture(*dicom_picture(content, file)) if is_dicom(content) else _plain_picture(content, file)
    darkest, brightest = picture.image.getextrema()
    if darkest == brightest:
        raise InputError(f"{file} is blank: all its pixels are alike.")
    picture.image.thumbnail((KEPT_SIDE_PX, KEPT_SIDE_PX), reducing_gap=None)
    return picture


def square(image: Image.Image) -> Pixels:
    """Resize to a width of 256, then pad with black or crop, equally above and below (Ouni and Alhichri)."""
    height = round(image.height * SIDE_PX / image.width)
    found = Image.new("L", (SIDE_PX, SIDE_PX))
    found.paste(image.resize((SIDE_PX, height), Image.Resampling.BILINEAR), (0, (SIDE_PX - height) // 2))
    return np.array(found)


def _plain_picture(content: io.BytesIO, file: FileRef) -> Picture:
    opened = Image.open(content, formats=FORMATS)
    check_size(opened.size, file)
    image = ImageOps.exif_transpose(opened)
    if image.mode in DEEP_MODES:
        values = np.array(image)
        greys = np.interp(values, np.quantile(values, DEEP_LEVELS), (0, 255))
        return Picture(Image.fromarray(greys.round().astype(np.uint8)), flag=STRETCHED)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return Picture(image.convert("L"))
