"""`flare backup` and `flare restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from flare_core.errors import InputError, listing


def backup(
    project: Annotated[str, Argument(metavar="PROJECT", help="Its name in the app.")],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write it, such as spring.flarebackup.")],
) -> None:
    """Save a project to one file, which holds patient data. The app may be running."""
    from flare_core.cli import report
    from flare_core.workflows.backup.layout import PATIENT_DATA
    from flare_core.workflows.backup.saving import back_up
    from flare_core.workspace import Workspace

    workspace = Workspace()
    if project not in (names := workspace.names()):
        raise InputError(f"There is no project called '{project}'. There are: {listing(names, most=20) or 'none'}.")
    with report.progress_bar() as progress:
        back_up(workspace.by_name(project), out, progress)
    echo(f"Saved '{project}' to {out}.")
    report.notes([PATIENT_DATA])


def restore(
    file: Annotated[Path, Argument(metavar="FILE", help="What `flare backup` wrote.")],
    name: Annotated[str | None, Option("--name", metavar="NAME", help="What to call the project.")] = None,
) -> None:
    """Make a new project of a backup. No project is replaced."""
    from flare_core.cli import report
    from flare_core.workflows.backup import restoring

    with report.progress_bar() as progress:
        project = restoring.restore(file, name=name, progress=progress)
    echo(f"Restored '{project.name}', with {sum(site.cases for site in project.sites()):,} cases.")
