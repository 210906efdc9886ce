"""`flare compare`: the paper's evaluation on any table."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from flare_core.cli import options
from flare_core.cli.measure import Cluster
from flare_core.errors import InputError

Names = list[str] | None


@options.reading_tables
def compare(
    read: options.Reader,
    tables: options.Tables,
    target: options.Target,
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the results. Name it again to resume.")],
    method: Annotated[Names, Option(metavar="NAME", help="Repeatable, or 'all'. FLARE always takes part.")] = None,
    protocol: Annotated[
        Names, Option(metavar="NAME", help="balanced, imbalanced or shots. Repeatable; by default all three.")
    ] = None,
    study: Annotated[
        Names,
        Option(
            metavar="NAME", help="imbalance, ablations, curves, views, sources, pictures, grid or 'all'. Repeatable."
        ),
    ] = None,
    shots: Annotated[int, Option(metavar="K", help="Labels a class under the protocol 'shots'.")] = 5,
    partitions: Annotated[int, Option(metavar="N")] = 10,
    seed: Annotated[int, Option(metavar="N")] = 0,
    device: options.Device = "auto",
    cluster: Cluster = None,
    estimate: Annotated[bool, Option("--estimate", help="Only say how long it would take.")] = False,
) -> None:
    """Compare methods on one site's labelled cases, and write tables and figures for a paper."""
    from flare_core.cli import report
    from flare_core.evaluation.comparison.plan import Plan, Protocol, Study
    from flare_core.methods.registry import FOR_FEATURES
    from flare_core.workflows.comparing.exports import EXPORTS
    from flare_core.workflows.comparing.folder import PROGRESS_FILE, run_into
    from flare_core.workflows.comparing.running import Session, duration
    from flare_core.workflows.comparing.tables import tables as ranked

    lists: dict[str, Any] = {
        name: tuple(each for word in given for each in (every if word == "all" else [word]))
        for name, given, every in (
            ("methods", method, FOR_FEATURES),
            ("protocols", protocol, Protocol),
            ("studies", study, Study),
        )
        if given
    }
    plan = Plan(target=target, shots=shots, partitions=partitions, seed=seed, device=device, **lists)
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Name a folder for the results.")
    options.check_outputs([out / name for name in EXPORTS] if out.exists() else [], tables)
    cohort = read(tables)
    session = Session(cohort, plan, out / PROGRESS_FILE, cluster=cluster)
    report.notes([*cohort.notes, *session.notes])
    pace = " at this computer's own pace" if cluster else ""
    print(f"{len(session.waiting):,} trainings to do, in {duration(session.seconds_left)}{pace}.", file=sys.stderr)
    if estimate:
        return
    try:
        with report.progress_bar() as progress:
            run_into(out, session, progress, on_result=lambda line: print(line, file=sys.stderr))
    except KeyboardInterrupt:
        print("Cancelled. The same command goes on from here.", file=sys.stderr)
    for table in ranked(session.comparison):
        if table.study is not Study.CURVES:
            print(f"\n{table.title}\n{table.frame().to_string(index=False) if table.lines else ''}")
        report.notes(f"{name} could not be trained. {why}" for name, why in table.failures.items())
    print(f"\nWrote {', '.join(EXPORTS)} in {out}.")
    if not session.comparison.finished:
        sys.exit(130)
