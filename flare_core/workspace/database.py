"""One SQLite file, used through short transactions from any thread or process."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from flare_core.errors import InputError
from flare_core.files import DISK_FULL, free_bytes

FORMAT_VERSION = 1
BUSY_TIMEOUT_S = 30
PRIMARY_CODE_MASK = 0xFF
LOG_BYTES = 2**16
"""Even reading takes some room, for the index of the write-ahead log."""

DAMAGED = "{title} is damaged. Restore it from a backup, or delete it."
NEWER = "{title} was saved by a newer version of FLARE. Update FLARE to open it."
FAULTS = {
    sqlite3.SQLITE_BUSY: "{title} is busy. Try again in a moment.",
    sqlite3.SQLITE_CANTOPEN: "{title} cannot be opened. It was deleted, or you may not read it.",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: "{title} could not be read or written. The disk may be full or faulty.",
    sqlite3.SQLITE_NOTADB: DAMAGED,
    sqlite3.SQLITE_READONLY: "{title} is read-only. Check the permissions of the workspace folder.",
    sqlite3.SQLITE_TOOBIG: "{title} cannot hold a site or a result of over 1 GB. Use fewer cases or features.",
}


def now() -> str:
    """Return the time as it is stored: ISO 8601, in UTC."""
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True)
class Database:
    """A store on disk. Each transaction has its own connection, so threads share nothing.

    Attributes:
        path: The file, as an absolute path.
        title: What messages call it, such as "The project 'Spring'".
    """

    path: Path
    title: str

    def create(self, schema: str) -> None:
        """Make the file, which appears whole or not at all. The caller keeps other creators out."""
        draft = self.path.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        with self._plain_faults(), closing(sqlite3.connect(draft, isolation_level=None)) as db:
            db.executescript(
                f"PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = MEMORY; BEGIN; {schema}"
                f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT; PRAGMA journal_mode = WAL;"
            )
        draft.replace(self.path)

    def read(self) -> AbstractContextManager[sqlite3.Connection]:
        """Open a transaction that sees the store as it was at one moment, and blocks nobody."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[sqlite3.Connection]:
        """Open a transaction that is stored whole, or not at all if its block raises."""
        return self._transaction("BEGIN IMMEDIATE")

    def erase_deleted(self) -> None:
        """Empty the write-ahead log, which may still hold copies of deleted rows."""
        with self._connection() as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def watch(self) -> Iterator[Callable[[], int]]:
        """Yield a very cheap function whose value changes whenever the store does."""
        with self._connection() as db:
            yield lambda: db.execute("PRAGMA data_version").fetchone()[0]

    def damaged(self) -> InputError:
        """Return the error for content that cannot be what was stored."""
        return InputError(DAMAGED.format(title=self.title))

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._connection() as db, db:
            db.execute(begin)
            yield db

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        existing_file = f"{self.path.as_uri()}?mode=rw"
        with (
            self._plain_faults(),
            closing(sqlite3.connect(existing_file, uri=True, timeout=BUSY_TIMEOUT_S, isolation_level=None)) as db,
        ):
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise InputError(NEWER.format(title=self.title))
            if version < FORMAT_VERSION:
                raise self.damaged()
            db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
            db.row_factory = sqlite3.Row
            yield db

    @contextmanager
    def _plain_faults(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError as error:
            raise InputError(f"The text {error.object!a} is not valid Unicode. Type it again, or rename it.") from error
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & PRIMARY_CODE_MASK
            if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN) and free_bytes(self.path.parent) < LOG_BYTES:
                code = sqlite3.SQLITE_FULL
            if message := FAULTS.get(code):
                raise InputError(message.format(title=self.title)) from error
            raise
