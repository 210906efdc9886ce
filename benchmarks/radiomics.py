"""Time the 93 standard features against pyradiomics-cuda on the CPU, on the same lungs, and compare the values.

    python -m venv peer && peer/bin/pip install pyradiomics-cuda    # needs a C compiler
    python -m benchmarks.radiomics SCAN --peer peer/bin/python [--repeats 3] [--settings]

SCAN is a folder or ZIP of DICOM. The peer stays in its own environment, and is given no GPU. Both sides start from
images in memory, and the best of the repeats counts. `--settings` also compares values, on the lesions, under several
of the settings that a partner may have used.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import Any

import numpy as np
import SimpleITK as sitk

from flare_core.ct.grid import working_image
from flare_core.ct.reading import read_scan
from flare_core.ct.scan import Labels, Segmented
from flare_core.ct.search import find_scans
from flare_core.ct.segmentation.segmenter import segment
from flare_core.features.catalogue import BIN_WIDTH_HU, ENERGY_SHIFT_HU
from flare_core.features.matching import measure_like_partner
from flare_core.features.measuring import measure_features
from flare_core.features.partner import read_partner_settings
from flare_core.features.radiomics.names import FAMILIES
from flare_core.features.radiomics.standard import standard_features

PEER_PROGRAM = """
import json, logging, sys, time
import SimpleITK as sitk
from radiomics.featureextractor import RadiomicsFeatureExtractor

logging.getLogger("radiomics").setLevel(logging.ERROR)
job = json.load(sys.stdin)
image, mask = sitk.ReadImage(job["image"]), sitk.ReadImage(job["mask"])
extractor = RadiomicsFeatureExtractor(**job["settings"])
extractor.disableAllFeatures()
for family in job["families"]:
    extractor.enableFeatureClassByName(family)
times = []
for _ in range(job["repeats"]):
    wall, cpu = time.perf_counter(), time.process_time()
    row = extractor.execute(image, mask)
    times.append((time.perf_counter() - wall, time.process_time() - cpu))
print(json.dumps([min(times), {name: str(value) for name, value in row.items()}]))
"""
PARTNERS: tuple[dict[str, Any], ...] = (
    {},
    {"binCount": 32, "distances": [1, 2], "gldm_a": 1},
    {"resampledPixelSpacing": [1, 1, 1], "resegmentRange": [-1000, 200], "voxelArrayShift": 1000},
    {"resampledPixelSpacing": [2, 2, 2], "resegmentRange": [-3, 3], "resegmentMode": "sigma", "padDistance": 10},
    {"resampledPixelSpacing": [1, 1, 0], "interpolator": "sitkLinear", "binWidth": 10},
)


def run_peer(
    python: str, image: sitk.Image, mask: sitk.Image, settings: dict[str, Any], families: list[str], repeats: int
) -> tuple[tuple[float, float], dict[str, str]]:
    """Return the peer's best wall and CPU seconds, and its row."""
    with TemporaryDirectory() as folder:
        paths = {name: str(Path(folder) / f"{name}.nrrd") for name in ("image", "mask")}
        sitk.WriteImage(image, paths["image"])
        sitk.WriteImage(mask, paths["mask"])
        job = json.dumps(paths | {"settings": settings, "families": families, "repeats": repeats})
        no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        output = subprocess.check_output([python, "-I", "-c", PEER_PROGRAM], input=job, text=True, env=no_gpu)
    return json.loads(output.splitlines()[-1])


def best_of(repeats: int, work: Callable[[], object]) -> tuple[float, float]:
    """Return the wall and CPU seconds of the quickest run."""
    times = []
    for _ in range(repeats):
        wall, cpu = perf_counter(), process_time()
        work()
        times.append((perf_counter() - wall, process_time() - cpu))
    return min(times)


def largest_difference(ours: dict[str, float], theirs: dict[str, str]) -> str:
    gaps = {name: abs(value - float(theirs[name])) / (abs(float(theirs[name])) or 1) for name, value in ours.items()}
    worst = list(gaps)[int(np.argmax(list(gaps.values())))]
    return f"largest relative difference of {len(gaps)}: {gaps[worst]:.1e} ({worst})"


def mask_on(image: sitk.Image, scan: Segmented, labels: Labels) -> sitk.Image:
    mask = sitk.GetImageFromArray((labels > 0).astype(np.uint8))
    mask.CopyInformation(scan.image)
    return sitk.Resample(mask, image, sitk.Transform(), sitk.sitkNearestNeighbor)


def race(title: str, image: sitk.Image, scan: Segmented, peer: str, repeats: int) -> None:
    mask = mask_on(image, scan, scan.lungs)
    values, inside = sitk.GetArrayViewFromImage(image), sitk.GetArrayViewFromImage(mask).view(np.bool_)

    def measure() -> dict[str, float]:
        voxel_mm3 = float(np.prod(image.GetSpacing()))
        return standard_features(values, inside, voxel_mm3=voxel_mm3, bin_width=BIN_WIDTH_HU, shift=ENERGY_SHIFT_HU)

    row = {f"original_{name}": value for name, value in measure().items()}
    wall_s, cpu_s = best_of(repeats, measure)
    settings = {"binWidth": BIN_WIDTH_HU, "voxelArrayShift": ENERGY_SHIFT_HU, "additionalInfo": False}
    (peer_wall_s, peer_cpu_s), peer_row = run_peer(peer, image, mask, settings, list(FAMILIES), repeats)
    print(f"{title}, {np.count_nonzero(inside):,} lung voxels")
    print(f"  FLARE {wall_s:.3f} s (CPU {cpu_s:.3f} s), peer {peer_wall_s:.3f} s (CPU {peer_cpu_s:.3f} s)")
    print(f"  {peer_wall_s / wall_s:.1f} times faster (CPU {peer_cpu_s / cpu_s:.1f})")
    print(f"  {largest_difference(row, peer_row)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scan", type=Path)
    parser.add_argument("--peer", required=True, help="a Python that has pyradiomics-cuda")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--settings", action="store_true")
    options = parser.parse_args()

    study = next(study for study in find_scans([options.scan]).studies if study.proposed is not None)
    image = read_scan(study.series[study.proposed or 0]).image
    scan = segment(working_image(image))
    race("At 1.5 mm", scan.image, scan, options.peer, options.repeats)
    race("At the scan's own resolution", image, scan, options.peer, options.repeats)
    features = len(measure_features(scan))
    wall_s, cpu_s = best_of(options.repeats, lambda: measure_features(scan))
    print(f"All {features} features: {wall_s:.3f} s (CPU {cpu_s:.3f} s)")

    for settings in PARTNERS if options.settings else ():
        _, row = run_peer(options.peer, image, mask_on(image, scan, scan.lesions), settings, ["shape", *FAMILIES], 1)
        read = read_partner_settings({name: [cell] for name, cell in row.items()})
        print(f"{settings}\n  {largest_difference(measure_like_partner(image, scan, 'lesions', read), row)}")


if __name__ == "__main__":
    main()
