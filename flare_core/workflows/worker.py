"""The warm processes that run jobs: `ensure_worker` starts one from the app, and `serve` is its main loop."""

import gc
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock

import flare_core
from flare_core.errors import Cancelled, InputError
from flare_core.files import DISK_FULL
from flare_core.progress import Progress
from flare_core.workflows.failures import explain
from flare_core.workspace import JobState, Project, Workspace
from flare_core.workspace.database import now
from flare_core.workspace.home import HOME_VARIABLE
from flare_core.workspace.locks import is_held
from flare_core.workspace.queue import Assignment
from flare_core.workspace.reporter import Reporter

Task = Callable[[Project, dict[str, Any], Progress], None]

TASKS_MODULE = "flare_core.workflows.tasks"
LIFELINE_VARIABLE = "FLARE_LIFELINE"
"""Names a lock that the app holds while it lives. A lock works alike on every system; a parent's id does not."""
POLL_S, FULL_DISK_POLL_S = 0.03, 0.5
TAKE_OVER_WAIT_S = 1.0
"""A page that looks for a living worker holds the lane's lock for a moment, and a new worker waits that out."""

UNEXPECTED = "The job stopped on an unexpected error ({kind}). Your cases and labels are safe."
CANNOT_START = "The background worker could not start. Try again; if that does not help, reinstall FLARE."


class _Child:
    """A worker that this process started."""

    def __init__(self, workspace: Workspace, lane: str, module: str) -> None:
        self.started_at = now()
        self._lifeline_file = workspace.queue.folder / f"{uuid4().hex}.lifeline"
        self._lifeline = FileLock(self._lifeline_file, thread_local=False)
        self._lifeline.acquire()
        import_root = Path(flare_core.__file__).resolve().parents[1]
        settings = {
            HOME_VARIABLE: str(workspace.folder),
            LIFELINE_VARIABLE: str(self._lifeline_file),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(import_root), os.environ.get("PYTHONPATH")])),
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, lane],
            cwd=import_root,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # Warnings and tracebacks may quote paths and patient data.
            # Ctrl+C stops the app, and the job in hand still ends well. In a new session, Linux would ignore `nice`.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def release(self) -> None:
        """Clear up after the worker has ended."""
        self._lifeline.release()
        with suppress(OSError):
            self._lifeline_file.unlink()


_children: dict[tuple[Path, str], _Child] = {}
_children_lock = threading.Lock()


def ensure_worker(lane: str, *, module: str = TASKS_MODULE) -> None:
    """Start `python -m module lane` unless the lane has a worker. Call it on every rerun, and while a job waits."""
    workspace = Workspace()
    key = (workspace.folder, lane)
    with _children_lock:
        if child := _children.get(key):
            if child.process.poll() is None:
                return
            _children.pop(key).release()
        if workspace.queue.is_served(lane):
            return
        if child and not workspace.queue.has_claimed(lane, since=child.started_at) and child.process.returncode:
            workspace.queue.fail_waiting(lane, CANNOT_START, submitted_by=child.started_at)
        _children[key] = _Child(workspace, lane, module)


def serve(lane: str, tasks: Mapping[str, Task], warm_up: Callable[[], object] | None = None) -> None:
    """Run the lane's jobs until the app or the workspace is gone. Return at once if the lane has a worker.

    Args:
        lane: "adapt", "audit", "compare" or "measure".
        tasks: The function for each kind of job.
        warm_up: Called once before the first job, to pay for slow imports while nobody waits.
    """
    workspace = Workspace()
    queue = workspace.queue
    lifeline = Path(os.environ[LIFELINE_VARIABLE]) if LIFELINE_VARIABLE in os.environ else None
    with queue.take_over(lane, wait_s=TAKE_OVER_WAIT_S) as vacant, queue.database.watch() as queue_version:
        if not vacant:
            return
        if warm_up:
            with suppress(Exception):  # The job that needs the broken part will say what is wrong.
                warm_up()
            gc.freeze()  # No job need wait while the collector goes through the libraries' objects.
        found_empty_at, ending = None, None
        while queue.database.path.exists() and (ending or lifeline is None or is_held(lifeline)):
            try:
                if ending:
                    queue.finish(*ending)
                    ending = None
                elif (version := queue_version()) == found_empty_at:
                    time.sleep(POLL_S)
                elif job := queue.claim(lane):
                    ending = job.job_id, *_attempt(workspace, job, tasks)
                else:
                    found_empty_at = version
            except InputError as error:
                if str(error) != DISK_FULL:
                    raise
                time.sleep(FULL_DISK_POLL_S)  # How the job ended is told once there is room for it.
    if lifeline:
        lifeline.unlink(missing_ok=True)


def _attempt(workspace: Workspace, job: Assignment, tasks: Mapping[str, Task]) -> tuple[JobState, str | None]:
    try:
        with Reporter(workspace.queue, job.job_id) as progress:
            tasks[job.kind](workspace.by_id(job.project_id), job.arguments, progress)
    except Cancelled:
        return JobState.CANCELLED, None
    except Exception as error:
        return JobState.FAILED, explain(error) or UNEXPECTED.format(kind=type(error).__name__)
    return JobState.DONE, None
