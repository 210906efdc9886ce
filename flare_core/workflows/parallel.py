"""Doing one piece of work on many items, on this computer's cores or on a cluster, through the same loop."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from importlib.util import find_spec
from typing import Any, Protocol, TypeVar

from flare_core.errors import InputError
from flare_core.workflows.processes import REPORT_EVERY_S, Crash, ThisComputer

Item = TypeVar("Item")
Result = TypeVar("Result")
NO_DASK = "A cluster needs Dask. Install it with FLARE's extra 'cluster': pip install '.[cluster]'"


class Pool(Protocol):
    """Processes that have each been given the work, once."""

    def room(self) -> int:
        """Return how many items should be under way."""

    def submit(self, item: object, files: Sequence[str]) -> Future[Any]:
        """Start on an item, for which these files will be read."""

    def result(self, future: Future[Any]) -> Any:
        """Return what the work returned, or a `Crash`."""

    def close(self, *, busy: bool) -> None:
        """Let go of the processes, which may still be at work."""


def spread(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    cluster: str | None,
    processes: int,
    threads: int,
    tick: Callable[[], object],
    files: Callable[[Item], Sequence[str]] = lambda _: (),
) -> Generator[tuple[Item, Result | Crash], None, None]:
    """Yield each item once, with its result, as they come. Close the generator afterwards.

    Args:
        work: It may run twice on an item, so it must change nothing.
        cluster: The address of a Dask scheduler. Without one, `processes` local ones use so many `threads` each.
        tick: Called often. It may raise, to cancel.
        files: Those that an item makes `work` read.
    """
    waiting = deque(items)
    if not waiting:
        return
    pool = _on_cluster(cluster, work) if cluster else ThisComputer(work, processes, threads=threads)
    running: dict[Future[Any], Item] = {}
    suspects: list[Item] = []  # They were running when a process died, and get another try alone.
    ended: list[tuple[Item, Result | Crash]] = []
    alone = False
    try:
        while waiting or suspects or running or ended:
            room = pool.room()
            while (suspects or waiting) and len(running) < (1 if suspects or alone else room):
                alone = bool(suspects)
                item = suspects.pop() if alone else waiting.popleft()
                running[pool.submit(item, files(item))] = item
            while ended:  # Only now, so that no process waits for the caller.
                yield ended.pop(0)
            tick()
            for future in wait(running, REPORT_EVERY_S, FIRST_COMPLETED).done:
                item, result = running.pop(future), pool.result(future)
                if isinstance(result, Crash) and not alone:
                    suspects.append(item)
                else:
                    ended.append((item, result))
    finally:
        pool.close(busy=bool(running))


def check_cluster(address: str) -> None:
    """Refuse a cluster that cannot be used, before any time is spent."""
    _on_cluster(address, repr).close(busy=False)


def _on_cluster(address: str, work: Callable[[Any], Any]) -> Pool:
    if not find_spec("distributed"):
        raise InputError(NO_DASK)
    from flare_core.workflows.cluster import Cluster

    return Cluster(address, work)
