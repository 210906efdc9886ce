"""What runs on a cluster's worker. Dask logs a failed task's arguments and error, so these show nothing."""

import os
import pickle
import threading
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import flare_core
from flare_core.errors import InputError, listing

KEPT = "What was finished is kept."

_turn = threading.Lock()  # Seeds and thread counts belong to the process, so its tasks must not overlap.


@dataclass(frozen=True, eq=False)
class Parcel:
    """An object in transit, which only a worker opens, and only once. It is never stored."""

    pickled: bytes = field(repr=False)

    @classmethod
    def of(cls, content: object) -> Self:
        """Wrap an object."""
        return cls(pickle.dumps(content))

    @cached_property
    def content(self) -> Any:
        """The object."""
        return pickle.loads(self.pickled)

    def __reduce__(self) -> tuple[type[Self], tuple[bytes]]:
        return type(self), (self.pickled,)


@dataclass(frozen=True)
class Fault:
    """Why the whole job must stop, in words for the user."""

    message: str = field(repr=False)


def sizes(files: Iterable[str]) -> dict[str, int | None]:
    """Return each file's size in bytes, or None where this process cannot read it."""
    return {file: Path(file).stat().st_size if os.access(file, os.R_OK) else None for file in files}


def release() -> str:
    """Return this process's version of FLARE."""
    return flare_core.__version__


def other_release(wanted: str, found: str) -> str:
    """Word the refusal of a worker."""
    return f"A worker has {found}, but this computer has FLARE {wanted}. Install that on every worker."


def flare_task(wanted: str, work: Parcel, task: Parcel) -> Any:
    """Do the work on one item, or return a `Fault`. A worker that joined late is vetted here."""
    if release() != wanted:
        return Fault(other_release(wanted, f"FLARE {release()}"))
    try:
        with _turn, warnings.catch_warnings(action="ignore"):
            item, expected = task.content
            if unseen := [file for file, size in sizes(expected).items() if size != expected[file]]:
                return Fault(
                    f"A worker cannot see {listing(unseen, most=1)} as this computer does. "
                    f"Every worker must read the same files under the same paths. {KEPT}"
                )
            return work.content(item)
    except InputError as error:
        return Fault(str(error))
    except Exception as error:
        return Fault(f"A worker stopped on an unexpected error ({type(error).__name__}). {KEPT}")
