"""A comparison outside the app, with its results in a folder."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from flare_core.cohort import Cohort
from flare_core.errors import InputError
from flare_core.evaluation.comparison.plan import Plan
from flare_core.files import write_file
from flare_core.progress import Progress, silent
from flare_core.workflows.comparing.exports import EXPORTS
from flare_core.workflows.comparing.running import Session
from flare_core.workflows.comparing.tables import long_table

PROGRESS_FILE = "comparison.flarecompare"


def compare(
    cohort: Cohort,
    *,
    out: str | PathLike[str] | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
    **plan: Any,
) -> pd.DataFrame:
    """Compare methods on the labelled cases of the site `target`, and return a row for each method and metric.

    The other keywords are those of `Plan`. With a folder `out`, all files are written there, and a later call trains
    only what is missing. `cluster` is the address of a Dask scheduler, whose workers then do the training.
    """
    if out is None:
        return long_table(Session(cohort, Plan(**plan), cluster=cluster).run(progress))
    session = Session(cohort, Plan(**plan), Path(out) / PROGRESS_FILE, cluster=cluster)
    run_into(Path(out), session, progress)
    return long_table(session.comparison)


def run_into(
    folder: Path, session: Session, progress: Progress, on_result: Callable[[str], object] = lambda _: None
) -> None:
    """Run a comparison, and write its files: also if it is cut short, so that none is left from an earlier one."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {folder} cannot be made: {error.strerror}.") from None
    try:
        session.run(progress, on_result)
    finally:
        for name, (_, make) in EXPORTS.items():
            write_file(folder / name, make(session.comparison))
