"""Training teams side by side, a core each: their steps are too light to gain from threads."""

from collections import defaultdict
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from loky import cpu_count

from flare_core.cohort import Cohort
from flare_core.errors import InputError
from flare_core.evaluation.comparison.arms import Team
from flare_core.evaluation.comparison.bench import Bench, Tried
from flare_core.evaluation.comparison.marks import Marks
from flare_core.evaluation.comparison.plan import Plan
from flare_core.progress import silent
from flare_core.workflows.parallel import spread
from flare_core.workflows.processes import MOST_PROCESSES, Crash

START_S = 4.0  # of a process that loads PyTorch
LONG_S = 20.0
MOST_COPIED_BYTES = 2**30  # of features, over all processes
CRASHED = "Training stopped the program; the computer may be short of memory. What was finished is kept."

Piece = tuple[Team, range]
"""A team on some of the partitions."""


@dataclass(frozen=True, eq=False)
class _Trainer:
    """Travels to each process once, and sets up its bench there."""

    cohort: Cohort
    plan: Plan

    @cached_property
    def bench(self) -> Bench:
        return Bench(self.cohort, self.plan)

    def __call__(self, piece: Piece) -> list[Tried] | str:
        return self.bench.attempt(*piece, silent)


def wall_seconds(bench: Bench, teams: Mapping[Team, float]) -> float:
    """Return how long teams will take on this computer, from the seconds of each on one core."""
    longest = (seconds / len(_cuts(bench, seconds)) for seconds in teams.values())
    return START_S + max(sum(teams.values()) / _processes(bench, teams), *longest) if teams else 0.0


def trained(
    bench: Bench, teams: Mapping[Team, float], tick: Callable[[], None], cluster: str | None = None
) -> Generator[tuple[Team, list[Marks]], None, None]:
    """Yield each team's marks as they come. `tick` is called often, and may raise. Close the generator afterwards."""
    if (processes := _processes(bench, teams)) == 1 and not cluster:
        yield from ((team, bench.mark(team, lambda _: tick())) for team in teams)
        return
    cuts = {team: _cuts(bench, seconds) for team, seconds in teams.items()}
    pieces = [(team, cut) for team in teams for cut in cuts[team]]
    # After FLARE's own, the long teams: else the other cores would stand idle while they end.
    first = next(iter(teams), None)
    pieces.sort(key=lambda piece: (piece[0] != first, teams[piece[0]] < LONG_S))
    found: dict[Team, dict[range, list[Tried] | str]] = defaultdict(dict)
    trainer = _Trainer(bench.cohort, bench.plan)
    with closing(spread(trainer, pieces, cluster=cluster, processes=processes, threads=1, tick=tick)) as results:
        for (team, cut), result in results:
            if isinstance(result, Crash):
                raise InputError(CRASHED)
            found[team][cut] = result
            if len(found[team]) == len(cuts[team]):
                yield team, bench.marks(team, [found[team].pop(each) for each in cuts[team]])


def _cuts(bench: Bench, seconds: float) -> list[range]:
    """A long team trains each partition apart. Each has its own seed, so the marks are the same."""
    count = bench.plan.partitions
    return [range(count)] if seconds < LONG_S else [range(number, number + 1) for number in range(count)]


def _processes(bench: Bench, teams: Mapping[Team, float]) -> int:
    worthwhile = int(sum(teams.values()) / START_S)
    return max(min(cpu_count(), MOST_PROCESSES, worthwhile, MOST_COPIED_BYTES // bench.cohort.features.nbytes), 1)
