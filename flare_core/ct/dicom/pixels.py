"""Decoding the files of a DICOM series into HU."""

import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.pixels.utils import iter_pixels

from flare_core.ct.dicom.decoders import CODECS, plugin_for
from flare_core.ct.dicom.headers import Slice, slices_of
from flare_core.ct.dicom.parsing import blaming, parse, parse_header, quiet, text
from flare_core.ct.dicom.series import revision_of
from flare_core.ct.dicom.stacks import geometry_of
from flare_core.ct.files import damaged, file_size, open_file
from flare_core.ct.geometry import MAX_VOXELS
from flare_core.ct.hounsfield import odd_slices, require_air, store_hu
from flare_core.ct.inventory import FileRef, Series
from flare_core.errors import InputError

MAX_THREADS = 4  # beyond this, parsing under the GIL is the limit
MAX_TISSUE_HU = 900  # a padding value of 0, which is water, must not cut holes
SYNTAXES = {*uid.UncompressedTransferSyntaxes, uid.RLELossless, *CODECS}
LOSSY_SYNTAXES = (uid.JPEGExtended12Bit, uid.JPEGLSNearLossless)
LOSSY_FLAG = "The images were compressed with loss, which alters texture features."


class Decoded(NamedTuple):
    """A slice's header, the share of it that is air, whether it was ever compressed with loss, and its encoding."""

    slice: Slice
    air_share: float
    lossy: bool
    syntax: uid.UID


def read_dicom(series: Series) -> tuple[sitk.Image, tuple[str, ...]]:
    """Read a suitable series, and say what was mended."""
    frames = series.frames or ((0,),) * len(series.files)
    threads = min(MAX_THREADS, sitk.ProcessObject.GetGlobalDefaultNumberOfThreads())
    with quiet(), ThreadPoolExecutor(threads) as pool:
        volume = _empty_volume(series)
        targets = np.split(volume, np.cumsum([len(each) for each in frames[:-1]], dtype=int))
        decoded = [one for file in pool.map(_decode, series.files, frames, targets) for one in file]
    slices = [one.slice for one in decoded]
    if revision_of(slices) != series.revision:
        raise _changed(series.files[0])
    order = np.argsort(geometry_of(slices).heights_mm)
    if (np.diff(order) < 0).any():  # multi-frame files that interleave
        volume, decoded = volume[order], [decoded[index] for index in order]
    doubts = _check(volume, decoded)
    image, flags = geometry_of([one.slice for one in decoded]).regular(volume)
    return image, (*flags, *doubts)


def _check(volume: NDArray[np.int16], decoded: Sequence[Decoded]) -> list[str]:
    """Refuse values that are surely wrong, and return flags for doubtful ones."""
    require_air([one.air_share for one in decoded], volume, f"The series of {decoded[0].slice.file}")
    flags = [LOSSY_FLAG] * any(one.lossy for one in decoded)
    if odd := odd_slices(volume):
        for index in odd:
            if decoded[index].syntax in CODECS:  # a JPEG stream has no checksum, and decodes to nonsense when harmed
                raise damaged(decoded[index].slice.file)
        flags.append(f"Slice {odd[0] + 1} of {len(volume)} is unlike both its neighbours, and may be corrupt.")
    return flags


def _changed(file: FileRef) -> InputError:
    return InputError(f"The series of {file} has changed since it was found. Search the files again.")


def _empty_volume(series: Series) -> NDArray[np.int16]:
    file = series.files[0]
    with blaming(file), open_file(file) as stream:
        dataset, _ = parse_header(stream, file_size(file))
        shape = (series.slices, dataset.Rows, dataset.Columns)
        if np.prod(shape) > MAX_VOXELS:
            raise _changed(file)
    return np.empty(shape, np.int16)


def _decode(file: FileRef, frames: Sequence[int], targets: NDArray[np.int16]) -> list[Decoded]:
    with blaming(file):
        with open_file(file) as stream:
            content = stream.read()
        dataset = parse(io.BytesIO(content))
        slices = slices_of(dataset, file, len(content))
        if slices[0].header.shape != targets.shape[1:]:
            raise _changed(file)
        syntax = transfer_syntax(dataset, file)
        lossy = syntax in LOSSY_SYNTAXES or text(dataset, "LossyImageCompression") == "01"
        planes = iter_pixels(dataset, indices=frames, raw=True, decoding_plugin=plugin_for(syntax))
        return [
            Decoded(slices[frame], store_hu(_rescaled(stored, slices[frame], dataset), target), lossy, syntax)
            for frame, stored, target in zip(frames, planes, targets, strict=True)
        ]


def transfer_syntax(dataset: Dataset, file: FileRef) -> uid.UID:
    """Return a file's encoding, if it is one that can be read."""
    if not dataset.file_meta.get("TransferSyntaxUID"):  # a bare data set, whose encoding the parser worked out
        _, little_endian = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax not in SYNTAXES:
        raise InputError(f"{file} is compressed as {syntax.name}, which cannot be read. Export it uncompressed.")
    return syntax


def _rescaled(stored: NDArray[Any], one: Slice, dataset: Dataset) -> NDArray[np.float32]:
    slope, intercept = one.rescale or (1.0, 0.0)
    hu = stored.astype(np.float32)
    hu *= slope
    hu += intercept
    padding = [dataset.get(keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    # The cast reads the bits as the pixels' own type: writers mix up signed and unsigned here.
    limits = np.array([value for value in padding if isinstance(value, int)]).astype(stored.dtype)
    if limits.size and (limits * slope + intercept).min() > MAX_TISSUE_HU:  # low padding is air as it stands
        hu[(stored >= limits.min()) & (stored <= limits.max())] = np.nan
    return hu
