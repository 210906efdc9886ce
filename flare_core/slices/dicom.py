"""A single DICOM image as a reader sees it: in the lung window, front up, the patient's left on the right."""

from typing import BinaryIO

import numpy as np
from PIL import Image
from pydicom import Dataset
from pydicom.pixels.utils import pixel_array

from flare_core.ct.dicom.decoders import plugin_for
from flare_core.ct.dicom.parsing import number, numbers, parse, text
from flare_core.ct.dicom.pixels import transfer_syntax
from flare_core.ct.inventory import FileRef
from flare_core.errors import InputError
from flare_core.slices.limits import check_size

LUNG_WINDOW_HU = (-1350, 150)
AIR_HU = -500
SCREEN_BITS = 8
AXIAL_COSINE = 0.7


def dicom_picture(stream: BinaryIO, file: FileRef) -> tuple[Image.Image, str]:
    """Return the picture, and the patient's id. An 8-bit capture of a screen keeps the window that it has."""
    dataset = parse(stream)
    if (modality := text(dataset, "Modality")) not in ("CT", "OT", "SC", "") or "PixelData" not in dataset:
        raise InputError(f"{file} is no CT image: its modality is '{modality}'.")
    if "LOCALIZER" in text(dataset, "ImageType"):
        raise InputError(f"{file} is a scout, not a slice.")
    if (number(dataset, "NumberOfFrames") or 1) > 1:
        raise InputError(f"{file} holds several slices. Add it as a CT scan instead.")
    check_size((dataset.Columns, dataset.Rows), file)
    syntax = transfer_syntax(dataset, file)
    if dataset.BitsAllocated == SCREEN_BITS:
        greys = np.array(Image.fromarray(pixel_array(dataset)).convert("L"))
        greys = ~greys if dataset.PhotometricInterpretation == "MONOCHROME1" else greys
    else:
        stored = pixel_array(dataset, raw=True, decoding_plugin=plugin_for(syntax))
        hu = stored * (number(dataset, "RescaleSlope") or 1.0) + (number(dataset, "RescaleIntercept") or 0.0)
        if hu.min() > AIR_HU:
            raise InputError(f"{file} shows no air, so its values are not Hounsfield units. Export it again.")
        greys = np.interp(hu, LUNG_WINDOW_HU, (0, 255)).round().astype(np.uint8)
    return _upright(Image.fromarray(greys), dataset), text(dataset, "PatientID")


def _upright(image: Image.Image, dataset: Dataset) -> Image.Image:
    cosines = numbers(dataset, "ImageOrientationPatient", 6) or (1, 0, 0, 0, 1, 0)
    if cosines[0] < -AXIAL_COSINE:
        image = image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    return image.transpose(Image.Transpose.FLIP_TOP_BOTTOM) if cosines[4] < -AXIAL_COSINE else image
