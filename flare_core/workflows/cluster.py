"""A Dask cluster as a pool. Its scheduler gives a dead worker's items to another."""

import asyncio
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from time import monotonic
from typing import Any

from distributed import Client, KilledWorker

from flare_core.errors import InputError
from flare_core.workflows.cluster_task import KEPT, Fault, Parcel, flare_task, other_release, release, sizes
from flare_core.workflows.processes import Crash

CONNECT_S, ANSWER_S = 10.0, 60.0
NO_WORKER_S = 60.0
ITEMS_A_WORKER = 2  # The second arrives while the first is worked on.


class Cluster:
    """A connection to a scheduler. The work is a task's result, which Dask forgets when the connection ends."""

    def __init__(self, address: str, work: Callable[[Any], Any]) -> None:
        self._address, self._manned_at = address, monotonic()
        try:
            self._client = Client(address, timeout=CONNECT_S, set_as_default=False, name="flare")
        except (OSError, ValueError, TypeError, RuntimeError):
            raise InputError(
                f"No Dask scheduler answers at {address}. Check that it runs, and give its address as tcp://HOST:PORT."
            ) from None
        try:
            self._vet_workers()
            with self._connected(), warnings.catch_warnings(action="ignore"):  # Dask frowns on a large cohort.
                self._work = self._client.submit(Parcel, Parcel.of(work).pickled, pure=False)
        except BaseException:
            self._client.close()
            raise

    def room(self) -> int:
        """Follow the number of workers, and give up if there has long been none."""
        with self._connected():
            workers = len(self._client.sync(self._client.scheduler.ncores, callback_timeout=ANSWER_S))
        if workers:
            self._manned_at = monotonic()
        elif monotonic() - self._manned_at > NO_WORKER_S:
            raise InputError(f"The cluster at {self._address} has had no worker for {NO_WORKER_S:.0f} seconds. {KEPT}")
        return max(ITEMS_A_WORKER * workers, 1)

    def submit(self, item: object, files: Sequence[str]) -> Future[Any]:
        """Start on an item, under a random name."""
        task = Parcel.of((item, sizes(files)))
        with self._connected():
            pending = self._client.submit(flare_task, release(), self._work, task, pure=False)

        async def fetch() -> Any:  # Dask's own executor waits for ever if a result is lost and then fails.
            return await pending

        return asyncio.run_coroutine_threadsafe(fetch(), self._client.loop.asyncio_loop)

    def result(self, future: Future[Any]) -> Any:
        """Return what the work returned."""
        with self._connected():
            if isinstance(error := future.exception(), CancelledError | OSError):
                raise error
        if isinstance(error, KilledWorker):
            return Crash()
        if error:  # The task itself never raises.
            raise InputError(other_release(release(), f"no working FLARE ({type(error).__name__})"))
        if isinstance(result := future.result(), Fault):
            raise InputError(result.message)
        return result

    def close(self, *, busy: bool) -> None:
        """Leave. The scheduler drops what has not begun."""
        self._client.close()

    def _vet_workers(self) -> None:
        with self._connected():
            found = self._client.run(release, on_error="return")
        for each in found.values():
            if each != release() and not isinstance(each, OSError):  # One that has just died does no harm.
                raise InputError(other_release(release(), f"FLARE {each}" if isinstance(each, str) else "no FLARE"))

    @contextmanager
    def _connected(self) -> Iterator[None]:
        lost = InputError(f"The connection to the scheduler at {self._address} was lost. {KEPT}")
        if self._client.status != "running":
            raise lost
        try:
            yield
        except (OSError, CancelledError, asyncio.CancelledError):
            raise lost from None
