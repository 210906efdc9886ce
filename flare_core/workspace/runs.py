"""Finished runs: what was asked, of which data, and the files that came of it."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from flare_core import __version__
from flare_core.errors import InputError
from flare_core.workspace.database import Database, now
from flare_core.workspace.snapshots import Snapshot

KEPT_REFRESHES = 10


@dataclass(frozen=True, kw_only=True)
class Run:
    """The record of a run. It is stale exactly when its fingerprint differs from the project's."""

    id: int
    time: datetime
    settings: Mapping[str, Any]
    seed: int
    fingerprint: str
    version: str


@dataclass(frozen=True)
class Runs:
    """A project's runs."""

    database: Database

    def add(
        self,
        snapshot: Snapshot,
        *,
        settings: Mapping[str, Any],
        seed: int,
        artefacts: Mapping[str, bytes],
        refresh: bool = False,
    ) -> Run:
        """Store a run, whole or not at all, with the snapshot that it was computed from. Settings must suit JSON.

        Of the runs that `refresh` the model after a label, only the newest few are kept.
        """
        with self.database.write() as db:
            site_ids = dict(db.execute("SELECT digest, id FROM sites"))
            if not site_ids.keys() >= set(snapshot.site_digests):
                raise InputError(
                    "Cases were removed or measured anew during the run, so the result was not kept. Run it again."
                )
            db.execute(
                "INSERT INTO runs (time, settings, seed, fingerprint, version, refresh) VALUES (?, ?, ?, ?, ?, ?)",
                (now(), json.dumps(dict(settings)), str(seed), snapshot.fingerprint, __version__, refresh),
            )
            run = _run(db.execute("SELECT * FROM runs WHERE id = last_insert_rowid()").fetchone())
            db.executemany(
                "INSERT INTO run_sites (site, run) VALUES (?, ?)",
                [(site_ids[digest], run.id) for digest in snapshot.site_digests],
            )
            _store(db, run.id, artefacts)
            db.execute(
                "DELETE FROM runs WHERE id IN (SELECT id FROM runs WHERE refresh ORDER BY id DESC LIMIT -1 OFFSET ?)",
                (KEPT_REFRESHES,),
            )
        return run

    def all(self) -> list[Run]:
        """Return the runs, newest first."""
        with self.database.read() as db:
            return [_run(row) for row in db.execute("SELECT * FROM runs ORDER BY id DESC")]

    def latest(self) -> Run | None:
        """Return the newest run, if there is one."""
        with self.database.read() as db:
            row = db.execute("SELECT * FROM runs ORDER BY id DESC").fetchone()
            return _run(row) if row else None

    def get(self, run_id: int) -> Run:
        """Return one run."""
        with self.database.read() as db:
            return _find(db, run_id)

    def artefact_names(self, run_id: int) -> list[str]:
        """Return the names of a run's artefacts, in alphabetical order."""
        with self.database.read() as db:
            _find(db, run_id)
            return [name for (name,) in db.execute("SELECT name FROM artefacts WHERE run = ? ORDER BY 1", (run_id,))]

    def artefact(self, run_id: int, name: str) -> bytes:
        """Return the content of an artefact."""
        with self.database.read() as db:
            _find(db, run_id)
            row = db.execute("SELECT content FROM artefacts WHERE run = ? AND name = ?", (run_id, name)).fetchone()
        if row is None:
            raise InputError(f"Run {run_id} has no '{name}'.")
        return row["content"]

    def add_artefact(self, run_id: int, name: str, content: bytes) -> None:
        """Add an artefact to a run, or replace the one of that name."""
        with self.database.write() as db:
            _find(db, run_id)
            _store(db, run_id, {name: content})


def _store(db: sqlite3.Connection, run_id: int, artefacts: Mapping[str, bytes]) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO artefacts (run, name, content) VALUES (?, ?, ?)",
        [(run_id, name, content) for name, content in artefacts.items()],
    )


def _find(db: sqlite3.Connection, run_id: int) -> Run:
    row = db.execute("SELECT * FROM runs WHERE id = ?", (run_id,)).fetchone()
    if row is None:
        raise InputError(f"There is no run {run_id}. Newer ones have replaced it, or some of its cases were removed.")
    return _run(row)


def _run(row: sqlite3.Row) -> Run:
    return Run(
        id=row["id"],
        time=datetime.fromisoformat(row["time"]),
        settings=json.loads(row["settings"]),
        seed=int(row["seed"]),
        fingerprint=row["fingerprint"],
        version=row["version"],
    )
