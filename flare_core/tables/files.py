"""Open a file, or an upload, as sheets."""

import csv
import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from flare_core.errors import InputError, listing
from flare_core.tables import limits
from flare_core.tables.delimited import read_delimited
from flare_core.tables.header import HEAD_ROWS, find_header, make_sheet
from flare_core.tables.names import ID_NAMES, named
from flare_core.tables.sheet import Sheet, sheet_name

Source = str | os.PathLike[str] | tuple[str, bytes]

PACKAGE_SUFFIX = ".flaresite"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".parquet", *WORKBOOK_SUFFIXES)
DAMAGE = (
    gzip.BadGzipFile,
    EOFError,
    zlib.error,
    zipfile.BadZipFile,
    csv.Error,
    CalamineError,
    pa.ArrowException,
    UnicodeError,
)


def load_sheets(source: Source) -> tuple[Sheet, ...]:
    """Return the tables of a path, or of an upload given as (file name, bytes). Only a workbook has several."""
    path = path_of(source)
    with opened(source) as stream:
        return _read(path.name, path.suffix.lower(), stream)


def path_of(source: Source) -> Path:
    """Return a source's path; an upload's is its name."""
    return Path(source[0] if isinstance(source, tuple) else source)


@contextmanager
def opened(source: Source) -> Iterator[io.BufferedIOBase]:
    """Open a source. A file that cannot be read, or turns out to be damaged, raises an InputError."""
    path = path_of(source)
    try:
        with io.BytesIO(source[1]) if isinstance(source, tuple) else path.open("rb") as stream:
            yield stream
    except DAMAGE as error:
        raise InputError(
            f"{path.name} is damaged, protected by a password, or not the kind of file that its name says. "
            "Export the table again."
        ) from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}. Check the path and the file.") from error


def _read(file: str, suffix: str, stream: io.BufferedIOBase) -> tuple[Sheet, ...]:
    if suffix == PACKAGE_SUFFIX:
        raise InputError(f"{file} is a site package, which has no case ids. This needs a table.")
    if suffix not in SUFFIXES:
        raise InputError(f"{file} is not a kind of table that FLARE reads. Save it as CSV, Excel or Parquet.")
    if suffix in WORKBOOK_SUFFIXES:
        return _read_workbook(file, stream)
    if suffix == ".parquet":
        return (_read_parquet(file, stream),)
    return (read_delimited(file, gzip.GzipFile(fileobj=stream) if suffix == ".gz" else stream),)


def _read_parquet(file: str, stream: io.BufferedIOBase) -> Sheet:
    parquet = pyarrow.parquet.ParquetFile(stream)
    limits.check_shape(file, parquet.metadata.num_rows, parquet.metadata.num_columns)
    table = parquet.read()
    table.validate(full=True)
    header = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return make_sheet(file, header, [_plain(column) for column in table.columns], np.arange(len(table)) + 1)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return a typed column as float64 or text. Integers become text, which keeps every digit of a long id."""
    if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        return _column(column.to_pylist())
    return column.cast(pa.float64() if pa.types.is_floating(column.type) else pa.string())


def _read_workbook(file: str, stream: io.BufferedIOBase) -> tuple[Sheet, ...]:
    if zipfile.is_zipfile(stream):
        unpacked = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        limits.check_bytes(file, unpacked, limits.MAX_WORKBOOK_BYTES)
    stream.seek(0)
    workbook = CalamineWorkbook.from_filelike(stream)
    grids, headers = {}, {}
    for tab in workbook.sheet_names:
        cells = workbook.get_sheet_by_name(tab, load_merged_cells=False)
        limits.check_shape(sheet_name(file, tab), cells.total_height, cells.total_width)
        grid = cells.to_python(skip_empty_area=False, empty_as_none=True)
        head = [[_cell_text(cell) or "" for cell in row] for row in grid[:HEAD_ROWS]]
        if (start := find_header(head)) is not None:
            headers[tab], grids[tab] = head[start], (start + 1, grid[start + 1 :])
    # Beside a sheet that names its cases, one that does not holds remarks or a legend.
    tabs = [tab for tab, header in headers.items() if named(header, ID_NAMES)] or list(headers)
    if not tabs:
        raise InputError(f"{file} holds no table. It needs a row of column names, then a row a case.")
    sheets = []
    for tab in tabs:
        above, body = grids[tab]
        columns = [_column([row[index] for row in body]) for index in range(len(headers[tab]))]
        rows = np.arange(len(body)) + above + 1
        sheets.append(make_sheet(file, headers[tab], columns, rows, tab=tab if len(tabs) > 1 else None))
    if skipped := [tab for tab in headers if tab not in tabs]:
        note = f"{file}: sheets with no column of case ids were skipped: {listing(skipped)}."
        sheets[0] = replace(sheets[0], notes=(*sheets[0].notes, note))
    return tuple(sheets)


def _column(cells: Sequence[object]) -> pa.ChunkedArray:
    if set(map(type, cells)) <= {float, type(None)}:
        return pa.chunked_array([cells], pa.float64())
    return pa.chunked_array([list(map(_cell_text, cells))], pa.string())


def _cell_text(cell: object) -> str | None:
    if cell is None:
        return None
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
