"""A project's background jobs, as the pages see them."""

import json
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from flare_core.errors import InputError
from flare_core.workspace.database import now
from flare_core.workspace.queue import JobState, Queue, check_lane

KEPT_JOBS = 50
"""How many finished jobs of one kind a project remembers."""
LANES_WITH_FILES = ("compare", "measure")
"""Their jobs write files. The others write only rows, which are refused once the cases have gone."""
STOP_WAIT_S, STOP_POLL_S = 20.0, 0.05


@dataclass(frozen=True, kw_only=True)
class Job:
    """A job as it stood when it was read.

    Attributes:
        fraction: How far it is, from 0 to 1.
        losses: Every value reported so far, by the name of the loss.
        heartbeat: When its worker last gave a sign of life. None until it starts.
        error: Why it failed, in words for the user.
    """

    id: int
    kind: str
    lane: str
    arguments: Mapping[str, Any]
    submitted_at: datetime
    state: JobState
    fraction: float
    message: str
    losses: Mapping[str, list[float]]
    heartbeat: datetime | None
    cancel_requested: bool
    error: str | None

    @property
    def active(self) -> bool:
        """Whether the job is queued or running."""
        return self.state in (JobState.QUEUED, JobState.RUNNING)


@dataclass(frozen=True)
class Jobs:
    """One project's share of the queue."""

    queue: Queue
    project_id: str

    def submit(self, kind: str, lane: str, arguments: Mapping[str, Any], *, again: bool = False) -> Job:
        """Queue a job, or return the equal one that is already queued or running. Arguments must suit JSON.

        With `again`, one that is running does not count: it may have read the project before the last change.
        """
        check_lane(lane)
        self._notice_death(lane)
        request = (self.project_id, kind, lane, json.dumps(dict(arguments), sort_keys=True))
        with self.queue.database.write() as db:
            equal = db.execute(
                "SELECT * FROM jobs WHERE (project, kind, lane, arguments) = (?, ?, ?, ?) "
                "AND (state = 'queued' OR state = 'running' AND NOT ?) AND NOT cancel_requested",
                (*request, again),
            ).fetchone()
            if equal:
                return _job(db, equal)
            self._prune(db, kind)
            db.execute(
                "INSERT INTO jobs (project, kind, lane, arguments, submitted_at) VALUES (?, ?, ?, ?, ?)",
                (*request, now()),
            )
            return _job(db, db.execute("SELECT * FROM jobs WHERE id = last_insert_rowid()").fetchone())

    def get(self, job_id: int) -> Job:
        """Return a job as it stands now."""
        if job := self._current("SELECT * FROM jobs WHERE project = ? AND id = ?", job_id):
            return job
        raise InputError(f"The project has no job {job_id} any more.")

    def latest(self, kind: str) -> Job | None:
        """Return the newest job of a kind, if there is one."""
        return self._current("SELECT * FROM jobs WHERE project = ? AND kind = ? ORDER BY id DESC LIMIT 1", kind)

    def cancel(self, job_id: int) -> None:
        """Cancel a waiting job at once, and a running one at its next report of progress."""
        with self.queue.database.write() as db:
            db.execute(
                "UPDATE jobs SET cancel_requested = 1, state = CASE state WHEN 'queued' THEN 'cancelled' ELSE state END"
                " WHERE project = ? AND id = ? AND state IN ('queued', 'running')",
                (self.project_id, job_id),
            )

    def forget(self) -> None:
        """Erase all of the project's jobs, which cancels them. Wait for those that write files to stop."""
        for lane in LANES_WITH_FILES:
            self._stop(lane)
        with self.queue.database.write() as db:
            db.execute("DELETE FROM jobs WHERE project = ?", (self.project_id,))
        self.queue.database.erase_deleted()

    def _stop(self, lane: str) -> None:
        deadline = time.monotonic() + STOP_WAIT_S
        query = "SELECT * FROM jobs WHERE project = ? AND lane = ? AND state IN ('queued', 'running') ORDER BY id DESC"
        while (job := self._current(query, lane)) and time.monotonic() < deadline:
            self.cancel(job.id)
            time.sleep(STOP_POLL_S)

    def _current(self, query: str, key: int | str) -> Job | None:
        job = self._stored(query, key)
        if job and job.active and self._notice_death(job.lane):
            return self._stored(query, key)
        return job

    def _stored(self, query: str, key: int | str) -> Job | None:
        with self.queue.database.read() as db:
            row = db.execute(query, (self.project_id, key)).fetchone()
            return _job(db, row) if row else None

    def _notice_death(self, lane: str) -> bool:
        """Return whether the lane is without a worker, and if so fail whatever it left running."""
        with self.queue.take_over(lane) as vacant:
            return vacant

    def _prune(self, db: sqlite3.Connection, kind: str) -> None:
        db.execute(
            "DELETE FROM jobs WHERE id IN (SELECT id FROM jobs WHERE project = ? AND kind = ? "
            "AND state NOT IN ('queued', 'running') ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (self.project_id, kind, KEPT_JOBS),
        )


def _job(db: sqlite3.Connection, row: sqlite3.Row) -> Job:
    losses: dict[str, list[float]] = {}
    for (steps,) in db.execute("SELECT steps FROM losses WHERE job = ? ORDER BY id", (row["id"],)):
        for step in json.loads(steps):
            for name, value in step.items():
                losses.setdefault(name, []).append(value)
    return Job(
        id=row["id"],
        kind=row["kind"],
        lane=row["lane"],
        arguments=json.loads(row["arguments"]),
        submitted_at=datetime.fromisoformat(row["submitted_at"]),
        state=JobState(row["state"]),
        fraction=row["fraction"],
        message=row["message"],
        losses=losses,
        heartbeat=row["heartbeat"] and datetime.fromisoformat(row["heartbeat"]),
        cancel_requested=bool(row["cancel_requested"]),
        error=row["error"],
    )
