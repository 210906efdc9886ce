"""Time training, segmenting and encoding on the CPU and on a GPU. Without a GPU it times nothing.

python -m benchmarks.gpu [--device mps]
"""

import argparse
from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from benchmarks.bare import do_without_readers
from flare_core.device import HEAVY_STEP, choose_device, device_name


def jobs(folder: Path) -> dict[str, Callable[[str], object]]:
    """Each ends by fetching its result, so that its time includes all of the GPU's work."""
    do_without_readers()
    from benchmarks.gpu_work import fit_folds, synthetic_chest, synthetic_slices, train_danet, untrained_encoder
    from benchmarks.speed import sites
    from flare_core.ct.segmentation.card import WEIGHTS
    from flare_core.ct.segmentation.inference import predict
    from flare_core.methods.danet.settings import Settings
    from flare_core.methods.problem import pose
    from flare_core.methods.scaling import by_rank
    from flare_core.progress import silent
    from flare_core.slices.encoder import load_encoder
    from flare_core.slices.encoding import encode

    usual, wide = (pose(sites(features=features)[0], "mine", by_rank) for features in (237, 2_000))
    chest, (squares, _), weights = (
        synthetic_chest(200),
        synthetic_slices(128),
        untrained_encoder(folder, "efficientnet_b3"),
    )
    return {
        "`flare`": lambda on: fit_folds(usual, "flare", 1, on),
        "`flare`, ten folds": lambda on: fit_folds(usual, "flare", 10, on),
        "`flare`, ten folds of 2,000 features": lambda on: fit_folds(wide, "flare", 10, on),
        "`flare-paper`, 20 epochs": lambda on: fit_folds(usual, "flare-paper", 1, on, epochs=20),
        "`flare-paper`, 20 epochs, five folds": lambda on: fit_folds(usual, "flare-paper", 5, on, epochs=20),
        "Segmenting 200 slices": lambda on: predict(chest, weights=WEIGHTS, device=on, progress=silent),
        "Encoding 128 slices with EfficientNet-B3": lambda on: encode(weights, squares, on),
        "`danet-whole`, 5 batches": lambda on: train_danet(deepcopy(load_encoder(weights)), on, Settings(batches=5)),
    }


def seconds(job: Callable[[str], object], device: str) -> float:
    """Return the time of a second run; the first loads kernels and weights."""
    job(device)
    start = perf_counter()
    job(device)
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="auto")
    wanted = parser.parse_args().device
    device = choose_device(wanted, step_size=HEAVY_STEP)
    if wanted == "auto" and device.type == "cpu":
        print("PyTorch finds no GPU, so nothing is timed.")
        return
    print(f"| Work | CPU, s | {device_name(device)}, s | Times as fast |\n| --- | --- | --- | --- |")
    with TemporaryDirectory() as folder:
        for name, job in jobs(Path(folder)).items():
            cpu, gpu = seconds(job, "cpu"), seconds(job, device.type)
            print(f"| {name} | {cpu:.2f} | {gpu:.2f} | {cpu / gpu:.1f} |", flush=True)


if __name__ == "__main__":
    main()
