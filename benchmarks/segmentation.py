"""Check the segmenter on scans that it was not trained on, and time it.

python -m benchmarks.segmentation DATA [--weights FILE]

DATA holds ct-masks/ and dicom/. Cross-validation is `python -m training.cross_validate`.
"""

import argparse
import resource
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import perf_counter, process_time
from unittest.mock import patch

import numpy as np
import SimpleITK as sitk
import torch
from numpy.typing import NDArray
from scipy import ndimage

from flare_core.ct.grid import image_like, working_image
from flare_core.ct.masks.pairing import pair_masks
from flare_core.ct.masks.reading import read_masks
from flare_core.ct.reading import read_scan
from flare_core.ct.scan import Labels, Lung, Segmented
from flare_core.ct.search import find_scans
from flare_core.ct.segmentation.card import WEIGHTS
from flare_core.ct.segmentation.segmenter import segment
from flare_core.device import has_bfloat16


def read(path: Path) -> sitk.Image:
    (study,) = find_scans([path]).studies
    return read_scan(study.series[study.proposed or 0]).image


def dice(first: Labels, second: Labels) -> float:
    return float(2 * np.sum((first > 0) & (second > 0)) / (np.count_nonzero(first) + np.count_nonzero(second)))


def percent(result: Segmented) -> float:
    return float(100 * np.count_nonzero(result.lesions) / np.count_nonzero(result.lungs))


def degraded(image: sitk.Image) -> Iterator[tuple[str, sitk.Image]]:
    """Yield a working image as other scanners might have given it. The noise is what remains at 1.5 mm."""
    hu = sitk.GetArrayFromImage(image).astype(np.float32)
    noise = np.random.default_rng(0).standard_normal(hu.shape, np.float32)
    smooth = ndimage.gaussian_filter(hu, (0, 1, 1))
    versions: dict[str, NDArray[np.float32]] = {
        "as it is": hu,
        "noise of 30 HU": hu + 30 * noise,
        "noise of 60 HU": hu + 60 * noise,
        "sharpened": 2 * hu - smooth,
        "sharpened, noise of 60 HU": 2 * hu - smooth + 60 * noise,
        "smoothed": smooth,
        "contrast agent": hu + 2 * np.clip(hu, 0, 100),
    }
    for name, version in versions.items():
        yield name, image_like(version.astype(np.int16), image)
    for factor in (4, 6):
        yield f"slices of {1.5 * factor:g} mm", working_image(sitk.BinShrink(image, (1, 1, factor)))


def painted(result: Segmented) -> Iterator[tuple[str, sitk.Image, float]]:
    """Yield a scan with parts of its lungs filled evenly, and the involvement that it then has."""
    hu, lungs = sitk.GetArrayFromImage(result.image), result.lungs > 0
    behind = np.arange(hu.shape[1])[:, None] > np.quantile(np.nonzero(lungs)[1], 0.6)
    noise = np.random.default_rng(0).normal(0, 20, hu.shape)
    for name, region, density in (
        ("all ground-glass", lungs, -500),
        ("back of both lungs airless", lungs & behind, 20),
        ("left lung airless", result.lungs == Lung.LEFT, 20),
    ):
        share = np.minimum(2 * ndimage.gaussian_filter(region.astype(np.float32), 0.6), 1)
        filled = hu + share * np.maximum(density + noise - hu, 0)
        truth = 100 * np.sum(region | (result.lesions > 0)) / lungs.sum()
        yield name, image_like(filled.astype(np.int16), result.image), float(truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    options = parser.parse_args()

    def run(image: sitk.Image) -> Segmented:
        return segment(image, device="cpu", weights=options.weights)

    covid = read(options.data / "dicom" / "covid-thin-jpeg-lossless.zip")
    usual = run(working_image(covid))
    for name, bfloat16 in (("default precision", has_bfloat16), ("float32", lambda device: False)):
        wall, cpu = [], []
        with patch("flare_core.device.has_bfloat16", bfloat16):
            for _ in range(5):
                start, start_cpu = perf_counter(), process_time()
                result = run(working_image(covid))
                wall.append(perf_counter() - start)
                cpu.append(process_time() - start_cpu)
        print(
            f"COVID-19 series, {name}, {torch.get_num_threads()} threads: {median(wall):.2f} s, {median(cpu):.2f} s of "
            f"CPU, {percent(result):.3f}% lesion, lesion Dice {dice(result.lesions, usual.lesions):.4f} with the first"
        )
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB")

    contoured = options.data / "dicom" / "lung-contours-rtstruct.zip"
    result = run(working_image(read(contoured)))
    (references,) = pair_masks(find_scans([contoured]))[0].values()
    truth = read_masks(references, result.image).lungs
    assert truth is not None
    sides = ", ".join(f"{side.name.lower()} {dice(result.lungs == side, truth == side):.4f}" for side in Lung)
    print(f"RTSTRUCT: lung Dice {dice(result.lungs, truth):.4f} ({sides}), {percent(result):.2f}% lesion")

    healthy = working_image(read(options.data / "ct-masks" / "no-pneumonia_image.nii.gz"))
    for label, image in (("no-pneumonia", healthy), ("COVID-19 series", usual.image)):
        for name, version in degraded(image):
            print(f"{label}, {name}: {percent(run(version)):.2f}% lesion")
    for name, version, expected in painted(usual):
        result = run(version)
        print(f"COVID-19 series, {name}: {percent(result):.1f}% lesion of {expected:.1f}%", *result.flags)


if __name__ == "__main__":
    main()
