"""Writing a user's file whole or not at all."""

import errno
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from flare_core.errors import InputError

DISK_FULL = "The disk is full. Free some space and try again."
DRAFT_SUFFIX = ".part"


def write_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace a file in one step, so that a full disk or a kill leaves the old one as it was."""
    with writing(path) as file:
        file.write(content)


@contextmanager
def writing(path: str | os.PathLike[str], *, private: bool = False) -> Iterator[BinaryIO]:
    """Open a stream that replaces a file in one step, once the block has ended well. `private` keeps others out."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}-{threading.get_native_id()}{DRAFT_SUFFIX}")
    try:
        if Path(path).exists() and not Path(path).is_file():  # such as a pipe, which must not be replaced
            with Path(path).open("wb") as file:
                yield file
            return
        try:
            draft.touch(0o600 if private else 0o666)
            with draft.open("wb") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        reason = f". {DISK_FULL}" if disk_is_full(error) else f": {error.strerror}."
        raise InputError(f"{path} cannot be written{reason}") from None


def disk_is_full(error: OSError) -> bool:
    """Return whether an error comes of a full disk or a spent quota."""
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def free_bytes(folder: Path) -> float:
    """Return the room on a folder's disk; without limit if the folder has gone."""
    try:
        return shutil.disk_usage(folder).free
    except OSError:
        return float("inf")
