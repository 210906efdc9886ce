"""Time one scan from its files to its row of features, in a warm process, then a batch of copies of it.

python -m benchmarks.scans DICOM_FOLDER_OR_ZIP [--batch 8] [--device cuda]
"""

import argparse
import resource
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from flare_core.ct.search import find_scans
from flare_core.workflows.scans.batch import run_batch
from flare_core.workflows.scans.orders import place_orders
from flare_core.workflows.scans.pipeline import measure_scan
from flare_core.workflows.scans.store import Store


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("path", type=Path)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--device", default="auto")
    options = parser.parse_args()
    seconds = []
    for _ in range(4):
        start = perf_counter()
        order = place_orders(find_scans([options.path.absolute()]))[0][0]
        measure_scan(order, device=options.device)
        seconds.append(perf_counter() - start)
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{order.series.slices} slices: first {seconds[0]:.2f} s, warm {median(seconds[1:]):.2f} s, {peak_gb:.2f} GB")

    copies = [replace(order, series=replace(order.series, key=str(index))) for index in range(options.batch)]
    with TemporaryDirectory() as folder:
        start = perf_counter()
        refused = run_batch(copies, Store(Path(folder)), device=options.device)
        each_s = (perf_counter() - start) / len(copies)
    print(f"A batch of {len(copies)}, with starting its processes: {each_s:.2f} s a scan, {len(refused)} refused")


if __name__ == "__main__":
    main()
