"""`flare pack`: a table as a site package."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from flare_core.cli import options
from flare_core.errors import InputError

MEANINGS = {"clinical": "clinical status", "ct-grade": "CT grade", "other": "other"}


@options.reading_tables
def pack(
    read: options.Reader,
    tables: options.Tables,
    out: Annotated[
        Path | None, Option(metavar="PACKAGE", help="A .flaresite file. Without it, only show what it would hold.")
    ] = None,
    site: Annotated[str | None, Option(metavar="NAME", help="Pack only this site.")] = None,
    name: Annotated[str, Option("--name", metavar="NAME", help="The site's name in the package.")] = "",
    meaning: Annotated[str | None, Option(metavar="KIND", help="What labels mean: clinical, ct-grade, other.")] = None,
) -> None:
    """Make one file for a partner hospital: features and labels, without ids or dates."""
    options.check_outputs([out], tables)
    if meaning not in (*MEANINGS, None):
        raise InputError(f"--meaning is clinical, ct-grade or other, not '{meaning}'.")
    from flare_core.exchange import package
    from flare_core.exchange.package_contents import CAUTION, NEVER, by_reason, contents
    from flare_core.tables.names import tidy
    from flare_core.tables.package_joining import renamed

    cohort = read(tables)
    if options.are_images(tables):  # Each is called after its folder, whose name may be a patient's.
        cohort = replace(cohort, unnamed_sites=frozenset(cohort.site_names))
    cohort = cohort if site is None else cohort.take(cohort.at(site))
    if tidy(name):
        if len(cohort.site_names) > 1:
            raise InputError("--name is for one site, and there are several. Choose one with --site.")
        cohort = renamed(cohort, tidy(name))
    packed = package.pack(cohort, meanings=dict.fromkeys(cohort.site_names, MEANINGS[meaning]) if meaning else None)
    print("The package holds", *(f"  {title}: {text}" for title, text in contents(packed.package)), sep="\n")
    print("Left out", *(f"  {sentence}" for sentence in (*by_reason(packed.withheld), NEVER)), CAUTION, sep="\n")
    if packed.package.cohort.unnamed_sites:
        print("A site with no name will be called after the package's file. To name it, give --name.")
    if out is None:
        print("Nothing was written. To save it, give --out, such as --out partner.flaresite.")
        return
    packed.save(out)
    print(f"Wrote {out} ({len(packed.content) / 1e6:,.2f} MB).")
