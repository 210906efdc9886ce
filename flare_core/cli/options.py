"""The options that several commands share."""

import re
from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from flare_core.errors import InputError

if TYPE_CHECKING:
    from flare_core.cohort import Cohort

Command = Callable[..., None]
Reader = Callable[[list[Path]], "Cohort"]
Target = Annotated[str, Option(metavar="SITE", help="My site. Every other is a source.")]
Tables = Annotated[
    list[Path],
    Argument(metavar="TABLE...", help="Tables or site packages; or for each site a folder or ZIP of slice images."),
]
Encoder = Annotated[str | None, Option(metavar="NAME", help="For images: a timm model's name, or its folder.")]
PatientsOut = Annotated[Path | None, Option(metavar="CSV", help="Where to write one result a patient.")]
HeatMaps = Annotated[Path | None, Option(metavar="DIR", help="For images: where to write a heat map a slice.")]
Out = Annotated[Path, Option(metavar="CSV", help="Where to write the predictions.")]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda or mps.")]
Sheets = Annotated[list[str] | None, Option("--sheet", metavar="NAME", help="A workbook's sheet to read. Repeatable.")]
IdColumn = Annotated[str | None, Option(metavar="COLUMN", help="The column of case ids, if it is not recognised.")]
SiteColumn = Annotated[str | None, Option(metavar="COLUMN", help="Likewise for the site.")]
RegionColumn = Annotated[str | None, Option(metavar="COLUMN", help="Likewise for the region.")]
PatientColumn = Annotated[str | None, Option(metavar="COLUMN", help="Likewise for the patient.")]
LabelColumn = Annotated[str | None, Option(metavar="COLUMN", help="Likewise for the label; '' for none.")]
LeaveOut = Annotated[list[str] | None, Option(metavar="COLUMN", help="A column not to read. Repeatable.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="The decimal mark, '.' or ',', where it is unclear.")]


def _read(
    tables: list[Path],
    *,
    positive: Annotated[str | None, Option(metavar="CLASS", help="The class that must not be missed.")] = None,
    group: Annotated[
        list[str] | None, Option(metavar="GRADE=CLASS", help="Count a grade as a class. Repeatable.")
    ] = None,
    id_column: IdColumn = None,
    site_column: SiteColumn = None,
    label_column: LabelColumn = None,
    patient_column: PatientColumn = None,
    region_column: RegionColumn = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Use a column that was set aside. Repeatable.")
    ] = None,
    leave_out: LeaveOut = None,
    sheet: Sheets = None,
    decimal: Decimal = None,
    encoder: Encoder = None,
) -> "Cohort":
    if are_images(tables):
        from flare_core.cli.images import read_sites

        return read_sites(tables, positive, parse_groups(group), encoder)
    from flare_core.tables import read_tables

    return read_tables(
        tables,
        sheet=sheet or (),
        positive=positive,
        groups=parse_groups(group),
        case_id=id_column,
        site=site_column,
        label=label_column,
        patient=patient_column,
        region=region_column,
        keep=keep,
        leave_out=leave_out,
        decimal=decimal,
    )


def are_images(paths: list[Path]) -> bool:
    """Tell folders, ZIPs and single slices from tables."""
    kinds = {path.is_dir() or path.suffix.lower() in (".zip", ".png", ".jpg", ".jpeg", ".dcm") for path in paths}
    if len(kinds) > 1 and not all(path.exists() for path in paths):
        raise InputError(f"There is no file or folder {next(path for path in paths if not path.exists())}.")
    if len(kinds) > 1:
        raise InputError("Give either tables, or folders of slice images. They cannot be learnt from together.")
    return kinds.pop()


def sharing_options(helper: Callable[..., Any]) -> Callable[[Command], Command]:
    """Return a decorator that gives a command the keyword-only parameters of `helper` as options.

    The command's first argument is then `helper`, with those filled in.
    """
    shared = [each for each in signature(helper).parameters.values() if each.kind is Parameter.KEYWORD_ONLY]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_helper(**given: Any) -> None:
            command(partial(helper, **{option.name: given.pop(option.name) for option in shared}), **given)

        _, *own = signature(command).parameters.values()
        parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in (*own, *shared)]
        with_helper.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        with_helper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_helper

    return decorate


reading_tables = sharing_options(_read)


def in_options(message: str) -> str:
    """Reword the table reader's examples, such as label='grade', for the command line."""

    def groups(found: re.Match[str]) -> str:
        return " ".join(f"--group '{grade}={name}'" for grade, name in re.findall(r"'(.*?)': '(.*?)'", found[0]))

    message = re.sub(r"\bgroups=\{.*?\}", groups, message)
    message = re.sub(r"(?<=as in )(?:case_)?(id|site|label|patient|region)=", r"--\1-column ", message)
    return re.sub(r"(?<=as in )(decimal|sheet)=", r"--\1 ", message)


def parse_groups(pairs: list[str] | None) -> dict[str, str]:
    """Turn `critical=severe` into {"critical": "severe"}."""
    for pair in pairs or ():
        if "=" not in pair:
            raise InputError(f"Write --group as GRADE=CLASS, such as critical=severe, not '{pair}'.")
    return {grade: name for grade, _, name in (pair.rpartition("=") for pair in pairs or ())}


def check_outputs(outputs: list[Path | None], inputs: list[Path]) -> None:
    """Refuse, before any work, to write over an input or into a folder that does not exist."""
    taken = [path.resolve() for path in inputs]
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is named twice, and would be overwritten. Choose another name for the output.")
        if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".tsv", ".gz"):
            raise InputError(f"{path} cannot be written in that format. FLARE writes tables as .csv.")
        if path.is_dir() or not path.parent.is_dir():
            raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")
        taken.append(path.resolve())
