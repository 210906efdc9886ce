"""Files to a Cohort in one call."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

from flare_core.cohort import Cohort
from flare_core.errors import InputError, listing
from flare_core.tables.building import Table, build_cohort, gives_labels
from flare_core.tables.files import Source, load_sheets
from flare_core.tables.guessing import ROLES, guess_layout
from flare_core.tables.layout import Corrections
from flare_core.tables.names import fold
from flare_core.tables.package import Package, is_package
from flare_core.tables.package_joining import corrected, has_column, joined
from flare_core.tables.sheet import Sheet


def read_table(path: Source, *, sheet: str | Collection[str] = (), **corrections: Unpack[Corrections]) -> Cohort:
    """Read a table of cases by features. A blank label means unlabelled.

    Args:
        path: A CSV, TSV, Excel or Parquet file or a site package, or an upload as (file name, bytes).
        sheet: The sheets of features to read, where a workbook has several.
        corrections: What cannot be guessed, or was guessed wrongly; see `Corrections`.

    Example:
        >>> read_table("cases.csv", positive="severe", groups={"moderate": "mild", "critical": "severe"})
    """
    return read_tables([path], sheet=sheet, **corrections)


def read_tables(
    paths: Iterable[Source], *, sheet: str | Collection[str] = (), **corrections: Unpack[Corrections]
) -> Cohort:
    """Read several tables as one cohort: a file a site, and perhaps a sheet of labels. See `read_table`.

    A correction that names a column applies to the tables that have it.
    """
    sources = list(paths)
    packages = [Package.read(source) for source in sources if is_package(source)]
    files = _load([source for source in sources if not is_package(source)])
    sheets = [one for file in files for one in file]
    _check_columns_exist(sheets, packages, corrections)
    wanted = [sheet] if isinstance(sheet, str) else sheet
    tables: list[Table] = []
    for file in files:
        guessed = [(one, guess_layout(one, **_for_sheet(one, sheets, corrections))) for one in file]
        tables += _chosen(guessed, wanted) if len(file) > 1 else guessed
    if not packages:
        return build_cohort(tables)
    parts = [corrected(package, corrections) for package in packages]
    if tables:  # The positive class may be one that only a package has.
        parts.append(build_cohort((one, replace(layout, positive=None)) for one, layout in tables))
    return joined(parts, corrections.get("positive"))


def _load(sources: list[Source]) -> list[tuple[Sheet, ...]]:
    """Open the files. Namesakes get their folder in front: north/cases.csv and south/cases.csv are two sites."""
    files = [load_sheets(source) for source in sources]
    stems = Counter(file[0].stem for file in files)
    for index, (source, file) in enumerate(zip(sources, files, strict=True)):
        if stems[file[0].stem] > 1 and not isinstance(source, tuple):
            folder = Path(source).resolve().parent.name
            files[index] = tuple(replace(sheet, file=f"{folder}/{sheet.file}") for sheet in file)
    return files


def _check_columns_exist(sheets: list[Sheet], packages: list[Package], corrections: Corrections) -> None:
    for name in (
        *(corrections.get("keep") or ()),
        *(corrections.get("leave_out") or ()),
        *(corrections.get("views") or ()),
    ):
        found = [*(sheet.find(name) for sheet in sheets), *(has_column(package, name) for package in packages)]
        if found and not any(found):
            where = listing(sheet.name for sheet in sheets) or "the site package"
            raise InputError(f"There is no column '{name}' in {where}. Check its spelling.")


def _for_sheet(sheet: Sheet, sheets: list[Sheet], corrections: Corrections) -> Corrections:
    """Drop the corrections that name a column of another sheet."""

    def is_elsewhere(name: object) -> bool:
        return isinstance(name, str) and not sheet.find(name) and any(other.find(name) for other in sheets)

    own = {option: value for option, value in corrections.items() if not (option in ROLES and is_elsewhere(value))}
    return cast(Corrections, own)


def _chosen(workbook: list[Table], wanted: Collection[str]) -> list[Table]:
    """Return a workbook's sheets of labels, and the sheets of features that the user means."""
    of_labels = [table for table in workbook if gives_labels(table, workbook)]
    of_features = [table for table in workbook if table not in of_labels]
    file, tabs = workbook[0][0].file, [sheet.tab for sheet, _ in of_features]
    if missing := [name for name in wanted if fold(name) not in {fold(sheet.tab or "") for sheet, _ in workbook}]:
        raise InputError(f"{file} has no sheet {listing(missing)}. Choose among {listing(tabs, most=10)}.")
    if wanted:
        return [table for table in of_features if fold(table[0].tab or "") in map(fold, wanted)] + of_labels
    if len(of_features) > 1:
        raise InputError(
            f"{file} has several sheets of features: {listing(tabs, most=10)}. "
            f"Say which to read, as in sheet='{tabs[0]}', or list several if each is a site."
        )
    return workbook
