"""The `flare` command. Each subcommand imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import sys

import typer

from flare_core.cli.app import app
from flare_core.cli.backup import backup, restore
from flare_core.cli.commands import adapt, predict
from flare_core.cli.compare import compare
from flare_core.cli.measure import measure
from flare_core.cli.options import in_options
from flare_core.cli.pack import pack
from flare_core.cli.pacs import pacs
from flare_core.cli.suggest import suggest
from flare_core.errors import InputError

cli = typer.Typer(
    help="Adapt a severity model from partner hospitals to your own. For research; not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (app, measure, suggest, adapt, predict, compare, pack, backup, restore):
    cli.command()(command)
cli.add_typer(pacs, name="pacs")


def main() -> None:
    """Run the command line, and show a fault in the input as one message."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Full collections go through all of PyTorch's objects: for a second in all, as it loads and as Python ends.
    gc.set_threshold(*gc.get_threshold()[:2], 1000)
    atexit.register(gc.freeze)
    try:
        cli(prog_name="flare")
    except InputError as error:
        sys.exit(f"Error: {in_options(str(error))}")
