"""Real series through a local Orthanc and back: `python -m benchmarks.pacs FOLDER`, a folder of ZIPs of DICOM.

Each is fetched, segmented without its own masks, and sent. The results are read back from the PACS, checked by dciodvfy
and dcmtk, and the SEG's volumes, counted in its own pixels, are set against the report's.
"""

import os
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pydicom

from flare_core.exchange.pacs.fetching import fetch
from flare_core.exchange.pacs.searching import Query, search
from flare_core.workflows.pacs.cases import Calls
from flare_core.workflows.pacs.delivering import send
from flare_core.workflows.pacs.of_folder import folder_cases
from tests.pacs.reading_back import complaints, frames_of, groups_of
from tests.pacs.servers import empty_orthanc


def round_trip(archive: Path, scratch: Path) -> None:
    """Print one series' figures."""
    orthanc = empty_orthanc()
    with zipfile.ZipFile(archive) as files:
        files.extractall(scratch / "export")
    for path in [path for path in (scratch / "export").rglob("*") if path.is_file()]:
        if pydicom.dcmread(path, stop_before_pixels=True, force=True).get("Modality") != "CT":
            path.unlink()
    orthanc.load(scratch / "export")
    start = perf_counter()
    fetch(orthanc.pacs, [study.study_uid for study in search(orthanc.pacs, Query()).studies], scratch / "ct")
    print(f"{archive.name}: fetched {len(list(scratch.glob('ct/*/*')))} slices in {perf_counter() - start:.1f} s")
    cases, _ = folder_cases([scratch / "ct"], Calls({}))
    for _ in range(2):
        start = perf_counter()
        print(f"  {send(orthanc.pacs, cases)} {perf_counter() - start:.1f} s")
    (seg,), (report,) = orthanc.results("SEG"), orthanc.results("SR")
    for dataset in (seg, report):
        dataset.save_as(path := scratch / "result.dcm")
        print(f"  {dataset.Modality}: {path.stat().st_size / 1e6:.2f} MB; complaints: {sorted(set(complaints(path)))}")
    measures = seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0]
    voxel_ml = np.prod(measures.PixelSpacing) * measures.SpacingBetweenSlices / 1000
    counted_ml = {segment.SegmentLabel: 0.0 for segment in seg.SegmentSequence}
    for label, _, _, marked in frames_of(seg):
        counted_ml[label] += np.count_nonzero(marked) * voxel_ml
    for label, volume_ml in counted_ml.items():
        print(f"  {label}: {volume_ml:.1f} mL in the SEG, {groups_of(report)[label]['Volume']:.1f} in the report")


if __name__ == "__main__":
    for archive in sorted(Path(sys.argv[1]).glob("*.zip")):
        with TemporaryDirectory() as scratch:
            os.environ["FLARE_HOME"] = f"{scratch}/home"
            round_trip(archive, Path(scratch))
