"""Read CSV and TSV files. Every cell stays text, so that an id such as 007 keeps its zeros."""

import codecs
import csv
import io
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from flare_core.cohort import Ints
from flare_core.errors import InputError
from flare_core.tables import limits
from flare_core.tables.header import HEAD_ROWS, find_header, make_sheet
from flare_core.tables.sheet import Sheet

SEPARATORS = "\t;,|"  # the first wins a tie: commas also occur inside numbers
HEAD_BYTES = 4 << 20
BLOCK_BYTES = 16 << 20
NOT_UTF8 = "{} is not UTF-8 text. Save it as 'CSV UTF-8' or as an Excel workbook."


def read_delimited(file: str, stream: io.BufferedIOBase) -> Sheet:
    """Return the table in a text file."""
    try:
        first = stream.read(HEAD_BYTES)
        text = codecs.getincrementaldecoder("utf-8-sig")().decode(first, final=len(first) < HEAD_BYTES)
    except UnicodeDecodeError:
        raise InputError(NOT_UTF8.format(file)) from None
    lines = list(islice(io.StringIO(text, newline=""), HEAD_ROWS))
    separator = max(SEPARATORS, key=lambda candidate: _rows_of_one_width(lines, candidate))
    reader = csv.reader(lines, delimiter=separator)
    head = [(row, reader.line_num) for row in reader]
    start = find_header([row for row, _ in head])
    if start is None:
        raise InputError(f"{file} holds no table. It needs a row of column names, then a row a case.")
    header = head[start][0]
    limits.check_shape(file, 0, len(header))
    stream.seek(0)
    table, rows = _read_cells(file, stream, separator, header, skip=head[start - 1][1] if start else 0)
    sheet = make_sheet(file, header, table[1:].columns, rows[1:])
    return replace(sheet, separator=separator)


def _rows_of_one_width(lines: list[str], separator: str) -> int:
    widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
    return max(widths.values(), default=0)


def _read_cells(
    file: str, stream: io.BufferedIOBase, separator: str, header: list[str], *, skip: int
) -> tuple[pa.Table, Ints]:
    """Return the cells from the header down, and the row of the file that each came from."""
    blank: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_wrong_width(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.replace(separator, "").strip():
            ragged.append(row)
            return "error"
        blank.append(row.number)
        return "skip" if len(blank) <= limits.MAX_ROWS else "error"

    names = [str(column) for column in range(len(header))]
    batches, count, size = [], 0, 0
    try:
        for batch in pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=skip, block_size=BLOCK_BYTES, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_wrong_width,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        ):
            batches.append(batch)
            count, size = count + len(batch), size + batch.nbytes
            limits.check_shape(file, count - 1, len(header))
            limits.check_bytes(file, size, limits.MAX_TEXT_BYTES)
    except pa.ArrowInvalid as error:
        limits.check_shape(file, len(blank), 0)
        if ragged:
            raise _ragged(file, ragged[0], header) from None
        if "UTF8" in str(error):
            raise InputError(NOT_UTF8.format(file)) from None
        raise
    table = pa.Table.from_batches(batches)
    rows = np.setdiff1d(np.arange(count + len(blank)) + skip + 1, np.array(blank, dtype=int))
    last_cell = table.columns[-1][-1].as_py() or ""
    if "\n" in last_cell and last_cell.count(separator) >= len(header) - 1:
        raise InputError(f"{file}, row {rows[-1]}, column '{header[-1]}': a quotation mark is never closed. Remove it.")
    return table, rows


def _ragged(file: str, row: pyarrow.csv.InvalidRow, header: list[str]) -> InputError:
    if row.actual_columns < len(header):
        fix = f"It ends before column '{header[row.actual_columns]}'. Complete the row or delete it."
    else:
        fix = f"It goes on past column '{header[-1]}'. Remove the extra cells, or put a split cell in quotes."
    return InputError(
        f"{file}, row {row.number}: {row.actual_columns} cells, where the header has {len(header)}. {fix}"
    )
