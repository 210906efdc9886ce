"""Files to features, each picture encoded once."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from flare_core.cohort import Floats
from flare_core.ct.dicom.parsing import quiet
from flare_core.ct.inventory import FileRef
from flare_core.errors import InputError
from flare_core.progress import Progress, Update, silent
from flare_core.slices.pictures import Picture, Pixels, read_picture, square
from flare_core.slices.weights import Weights

SLICES_AT_ONCE = 64
READING_THREADS = 4
WIDTHS = b"widths"
LOCK_WAIT_S = 60


@dataclass(frozen=True)
class Reading:
    """What a file said besides its pixels, or why it could not be read."""

    patient: str = ""
    flag: str = ""
    fault: str = ""


@dataclass(frozen=True, eq=False)
class Encoded:
    """(files, features), NaN for a file that could not be read; each feature's name and stage; each file's reading."""

    features: Floats
    names: tuple[str, ...]
    views: tuple[str, ...]
    readings: list[Reading]


def feature_columns(widths: Sequence[int]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the name and the view of each feature."""
    pairs = [(stage, channel) for stage, width in enumerate(widths, 1) for channel in range(width)]
    return tuple(f"stage{s}_channel{c}" for s, c in pairs), tuple(f"stage {stage}" for stage, _ in pairs)


def encode_files(
    files: Sequence[FileRef],
    weights: Weights,
    cache_folder: Path,
    *,
    device: str = "auto",
    keep: Callable[[FileRef, Picture], None] | None = None,
    progress: Progress = silent,
) -> Encoded:
    """Read and encode files. The cache holds features under a hash of their pixels, and no name or pixel."""

    def read(file: FileRef) -> tuple[Pixels | None, Reading]:
        try:
            picture = read_picture(file)
        except InputError as error:
            return None, Reading(fault=str(error))
        if keep:
            keep(file, picture)
        return square(picture.image), Reading(picture.patient, picture.flag)

    path = cache_folder / f"{hashlib.sha256(weights.feature_set.encode()).hexdigest()[:16]}.sqlite"
    try:
        cache_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, LOCK_WAIT_S)) as db, quiet(), ThreadPoolExecutor(READING_THREADS) as pool:
            cache = _Cache(db, weights, device)
            names, views = feature_columns(cache.widths())
            found = Encoded(np.full((len(files), len(names)), np.nan, np.float32), names, views, [])
            for first in range(0, len(files), SLICES_AT_ONCE):
                progress(Update(first / len(files), f"Encoding slice {first + 1:,} of {len(files):,}"))
                squares, readings = zip(*pool.map(read, files[first : first + SLICES_AT_ONCE]), strict=True)
                found.readings.extend(readings)
                if good := [row for row, pixels in enumerate(squares) if pixels is not None]:
                    found.features[first:][good] = cache.features([squares[row] for row in good])
    except (sqlite3.Error, OSError) as error:
        raise InputError(f"The encoded slices cannot be kept in {path}: {error}. Make room, or delete it.") from None
    return found


@dataclass(frozen=True)
class _Cache:
    """PyTorch is loaded only for what the cache lacks."""

    db: sqlite3.Connection
    weights: Weights
    device: str

    def widths(self) -> list[int]:
        self.db.execute("CREATE TABLE IF NOT EXISTS encoded (key BLOB PRIMARY KEY, content BLOB NOT NULL)")
        if not self._get(WIDTHS):
            from flare_core.slices.encoding import stage_widths

            self._put([WIDTHS], np.array([stage_widths(self.weights)]))
        return np.frombuffer(self._get(WIDTHS), "<f4").astype(int).tolist()

    def features(self, squares: Sequence[Pixels]) -> Floats:
        keys = [hashlib.sha256(pixels.data).digest() for pixels in squares]
        if new := {key: pixels for key, pixels in zip(keys, squares, strict=True) if not self._get(key)}:
            from flare_core.slices.encoding import encode

            self._put(list(new), encode(self.weights, np.stack(list(new.values())), self.device))
        return np.stack([np.frombuffer(self._get(key), "<f4") for key in keys])

    def _get(self, key: bytes) -> bytes:
        return (self.db.execute("SELECT content FROM encoded WHERE key = ?", (key,)).fetchone() or [b""])[0]

    def _put(self, keys: Sequence[bytes], rows: Floats) -> None:
        with self.db:
            self.db.executemany(
                "REPLACE INTO encoded VALUES (?, ?)", zip(keys, map(bytes, rows.astype("<f4")), strict=True)
            )
