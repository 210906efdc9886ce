"""Pools of processes on this computer."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from types import FunctionType
from typing import Any

from loky import BrokenProcessPool, get_reusable_executor

MOST_PROCESSES = 8  # each holds PyTorch and its data; further cores become their threads
REPORT_EVERY_S = 0.2
IDLE_S = 60
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS")

_work: list[Callable[[Any], Any]] = []  # in a process of a pool, its own


class Crash:
    """In place of a result: the item took down the process that worked on it."""


def with_threads(count: int) -> dict[str, str]:
    """Return the environment of a process whose libraries use so many threads."""
    return dict.fromkeys(THREAD_VARIABLES, str(count))


def end_with_parent() -> None:
    """Call it in a new process. A killed parent would otherwise leave it, and its memory, behind."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()


class ThisComputer:
    """A pool of local processes, which share the cores."""

    def __init__(self, work: Callable[[Any], Any], processes: int, *, threads: int) -> None:
        self._options = {"env": with_threads(threads), "initializer": _start, "initargs": (work,), "timeout": IDLE_S}
        self._processes, self._is_light = processes, isinstance(work, FunctionType)
        self._executor: Any = None

    def room(self) -> int:
        """Return the number of processes."""
        return self._processes

    def submit(self, item: object, files: Sequence[str]) -> Future[Any]:
        """Start on an item. After a crash, that takes new processes."""
        self._executor = get_reusable_executor(self._processes, **self._options)
        return self._executor.submit(_do, item)

    def result(self, future: Future[Any]) -> Any:
        """Return what the work returned."""
        return Crash() if isinstance(future.exception(), BrokenProcessPool) else future.result()

    def close(self, *, busy: bool) -> None:
        """Stop the processes. Idle ones that hold no data stay a while, for the next batch."""
        if self._executor and (busy or not self._is_light):
            self._executor.shutdown(kill_workers=True)


def _start(work: Callable[[Any], Any]) -> None:
    end_with_parent()
    _work.append(work)


def _do(item: object) -> Any:
    return _work[0](item)
