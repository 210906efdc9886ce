"""`flare measure`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from flare_core.cli import options
from flare_core.errors import InputError
from flare_core.files import write_file

Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to use, as tcp://HOST:PORT.")]


def measure(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Folders, ZIPs, or NIfTI or NRRD files, and masks.")],
    site: Annotated[str, Option(metavar="NAME", help="What to call the site.")],
    out: Annotated[Path, Option(metavar="CSV", help="Where to write the features, a row a scan.")],
    masks_out: Annotated[Path | None, Option(metavar="DIR", help="Where to write the masks.")] = None,
    key_out: Annotated[Path | None, Option(metavar="CSV", help="Where to write which scan is which case.")] = None,
    contact_sheet: Annotated[Path | None, Option(metavar="HTML", help="Where to write a page of overlays.")] = None,
    outcomes: Annotated[Path | None, Option(metavar="TABLE", help="Labels by patient id or accession number.")] = None,
    id_column: Annotated[str | None, Option(metavar="COLUMN", help="The outcomes' key, if it is unclear.")] = None,
    label_column: Annotated[str | None, Option(metavar="COLUMN", help="Likewise for their label.")] = None,
    scan: Annotated[
        Literal["none", "earliest", "latest", "all"],
        Option(help="Which scans get the outcome of a patient who has several."),
    ] = "none",
    series: Annotated[
        str | None, Option(metavar="TEXT", help="Prefer a series with this in its description or kernel.")
    ] = None,
    match: Annotated[Path | None, Option(metavar="TABLE", help="Also measure as this PyRadiomics table was.")] = None,
    match_region: Annotated[Literal["lungs", "lesions"] | None, Option(help="The region that it measured.")] = None,
    device: options.Device = "auto",
    cluster: Cluster = None,
) -> None:
    """Segment chest CTs, and write their features."""
    options.check_outputs([out, key_out, contact_sheet], [*paths, *filter(None, [outcomes, match])])
    from flare_core.cli import labels, report
    from flare_core.tables import to_csv
    from flare_core.workflows.scans import contact_sheet as sheets
    from flare_core.workflows.scans import measuring

    sheet = labels.outcomes_sheet(outcomes, id_column, label_column) if outcomes else None
    like = None
    if match:
        if not match_region:
            raise InputError(f"Say which region {match} measured: --match-region lungs or lesions.")
        like, caveats = measuring.match_table(match, match_region)
        report.notes(caveats)
    with report.progress_bar() as progress:
        found = measuring.measure(
            paths,
            site=site,
            prefer=series or "",
            match=like,
            masks_out=masks_out,
            device=device,
            cluster=cluster,
            progress=progress,
        )
    report.case_notes((order.case_id, note) for order in found.orders for note in order.series.notes)
    report.refusals(found.refused)
    if found.orders:
        joined = labels.joined(sheet, found.identities, id_column, label_column, scan) if sheet else {}
        by_case = labels.with_earlier_labels(out, joined, set(found.table["case_id"]))
        write_file(out, to_csv(found.table.assign(label=found.table["case_id"].map(by_case))))
        if key_out:
            write_file(key_out, to_csv(found.identities))
        if contact_sheet:
            write_file(contact_sheet, sheets.contact_sheet(found))
        report.measurements(found.table, out)
    if found.refused:
        raise InputError(f"{len(found.refused):,} refused, as listed above; {len(found.orders):,} measured.")
