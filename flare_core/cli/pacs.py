"""`flare pacs search`, `fetch` and `send`."""

import csv
import sys
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from flare_core.cli import options
from flare_core.cli.pacs_options import Reach, reaching_pacs
from flare_core.errors import InputError, listing
from flare_core.files import write_file

pacs = typer.Typer(
    help="Search a PACS, fetch scans from it and send results back, over DICOMweb. "
    "A password or token is read from FLARE_PACS_PASSWORD or FLARE_PACS_TOKEN, never from the command line.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Match = Annotated[str, Option(metavar="TEXT", help="* is a wildcard.")]
Day = Annotated[datetime | None, Option(metavar="YYYY-MM-DD", formats=["%Y-%m-%d"])]
UID_COLUMN = "study_uid"


@pacs.command()
@reaching_pacs
def search(
    reach: Reach,
    patient_id: Match = "",
    name: Match = "",
    accession: Match = "",
    description: Match = "",
    since: Day = None,
    until: Day = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="50 on the screen, and all in a file.")] = None,
    offset: Annotated[int, Option(metavar="N", min=0, help="Pass over this many studies.")] = 0,
    out: Annotated[Path | None, Option(metavar="CSV", help="Where to write the list. It names patients.")] = None,
) -> None:
    """List CT studies."""
    options.check_outputs([out], [])
    import pandas as pd

    from flare_core.exchange.pacs import searching
    from flare_core.tables import to_csv

    first, last = (day.date() if day else None for day in (since, until))
    query = searching.Query(
        patient_id=patient_id, name=name, accession=accession, description=description, since=first, until=last
    )
    server = reach()
    page = searching.search(server, query, offset=offset, limit=limit or (None if out else searching.PAGE_SIZE))
    table = pd.DataFrame(page.studies, columns=[each.name for each in fields(searching.Found)])
    if out:
        write_file(out, to_csv(table))
        print(f"Wrote {out}. Studies: {len(table):,}.")
    else:
        print(table.to_string(index=False) if len(table) else "No CT study matches.")
    if page.more:
        print(f"There are more: add --offset {offset + len(table)}.", file=sys.stderr)


@pacs.command()
@reaching_pacs
def fetch(
    reach: Reach,
    studies: Annotated[list[str], Argument(metavar="STUDY...", help="Study UIDs, or CSV files from 'search --out'.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where to put them, a folder a study.")],
) -> None:
    """Fetch studies for 'flare measure'. Run it again to take up a broken fetch."""
    from flare_core.cli import report
    from flare_core.exchange.pacs import fetching

    uids = list(dict.fromkeys(uid for study in studies for uid in _uids(study)))
    if not uids:
        raise InputError(f"There is no study in {listing(studies)}.")
    server = reach()
    with report.progress_bar() as progress:
        fetched = fetching.fetch(server, uids, out, progress=progress)
    for place, uid in enumerate(uids, 1):
        if uid in fetched.failed:
            print(f"Not fetched: study {place:,} of the list. {fetched.failed[uid]}", file=sys.stderr)
    print(f"Fetched {len(fetched.folders):,} of {len(uids):,} into {out}.")
    if fetched.failed:
        raise InputError(f"{len(fetched.failed):,} not fetched, as listed above. The same command tries them again.")


@pacs.command()
@reaching_pacs
def send(
    reach: Reach,
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="The scans, as given to 'flare measure'.")],
    predictions: Annotated[Path | None, Option(metavar="CSV", help="From 'flare adapt' or 'flare predict'.")] = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The model's positive class, if all predictions are of one class.")
    ] = None,
    series: Annotated[str, Option(metavar="TEXT", help="As given to 'flare measure'.")] = "",
    out: Annotated[Path | None, Option(metavar="DIR", help="Write the files here, and send nothing.")] = None,
    device: options.Device = "auto",
) -> None:
    """Send each scan's masks (SEG) and report (SR). What the PACS has already is not sent again."""
    from flare_core.cli import report
    from flare_core.exchange.pacs.searching import check_reachable
    from flare_core.workflows.pacs import delivering, of_folder
    from flare_core.workflows.pacs.cases import Calls

    calls = of_folder.read_calls(predictions, positive) if predictions else Calls({})
    if out:
        try:
            out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{out} cannot hold the results: {error.strerror}. Name a folder.") from None
    else:
        check_reachable(server := reach())
    with report.progress_bar() as progress:
        cases, refused = of_folder.folder_cases(paths, calls, prefer=series, device=device, progress=progress)
        if out:
            delivery = delivering.save(lambda name, content: write_file(out / name, content), cases, progress=progress)
        else:
            delivery = delivering.send(server, cases, progress=progress)
    report.refusals(refused)
    report.case_notes(delivery.unpredicted.items() if predictions else ())
    for case_id, reason in delivery.held_back.items():
        print(f"Held back: {case_id}: {reason}", file=sys.stderr)
    if cases:
        print(delivery)
    if missing := len(refused) + len(delivery.held_back):
        raise InputError(f"{missing:,} refused or held back, as listed above.")


def _uids(study: str) -> list[str]:
    from flare_core.exchange.pacs.connection import UID

    if UID.fullmatch(study):
        return [study]
    try:
        with Path(study).open(encoding="utf-8-sig", errors="replace", newline="") as file:
            return [(row[UID_COLUMN] or "").strip() for row in csv.DictReader(file)]
    except (OSError, KeyError, csv.Error):
        raise InputError(f"{study} is neither a study's UID nor a CSV file with the column '{UID_COLUMN}'.") from None
