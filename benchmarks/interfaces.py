"""What the two benchmarks of the interfaces share."""

from compileall import compile_dir
from typing import NamedTuple

import flare_core

FLARE = ("-c", "from flare_core.cli import main; main()")


class Goal(NamedTuple):
    """What a figure must stay below, and what it aims to."""

    must: float
    aim: float | None = None

    def cells(self, measured: float) -> tuple[str, str, str]:
        """Return the must, the aim, and which of them a figure meets."""
        met = "**neither**" if measured > self.must else "aim" if self.aim and measured <= self.aim else "must"
        return f"{self.must:g}", f"{self.aim:g}" if self.aim else "", met


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    row(*["---"] * len(titles))


def compile_as_installed() -> None:
    """An installed package has its bytecode. A checkout may not, and every start would then compile it."""
    compile_dir(flare_core.__path__[0], quiet=1)
