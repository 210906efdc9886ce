"""The workspace folder, and the named projects in it."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock
from platformdirs import user_data_path

from flare_core.errors import InputError
from flare_core.files import DISK_FULL, disk_is_full
from flare_core.workspace.jobs import Jobs
from flare_core.workspace.locks import try_lock
from flare_core.workspace.project import STORE_FILE, Project
from flare_core.workspace.queue import Queue
from flare_core.workspace.schema import PROJECT_SCHEMA, QUEUE_SCHEMA

HOME_VARIABLE = "FLARE_HOME"
PRIVATE = 0o700
NAME_FILE = "name.json"
ID = re.compile("[0-9a-f]{32}")
UNFINISHED = ".unfinished"
"""The suffix of a project's folder while it is being made or deleted."""


class Workspace:
    """All of a user's projects. Cheap to construct; creates its folder on first use."""

    def __init__(self) -> None:
        home = os.environ.get(HOME_VARIABLE) or user_data_path("flare", appauthor=False)
        self.folder = Path(home).expanduser().resolve()
        self.queue = Queue(self.folder / "jobs")
        self._projects = self.folder / "projects"
        self._last_used = self._projects / "last-used.txt"
        self._lock_file = self._projects / "projects.lock"
        with _plain_faults():
            for folder in (self.folder, self._projects, self.queue.folder):
                folder.mkdir(PRIVATE, parents=True, exist_ok=True)
        if self._leftovers():  # Whoever holds the lock may be restoring a large project, and no page waits for that.
            with _plain_faults(), try_lock(self._lock_file) as free:
                if free:
                    self._sweep()
        if not self.queue.database.path.exists():
            with self._exclusive():
                if not self.queue.database.path.exists():
                    self.queue.database.create(QUEUE_SCHEMA)

    def names(self) -> list[str]:
        """Return the names of all projects, damaged ones too, in alphabetical order."""
        return sorted(self._names_by_id().values(), key=str.casefold)

    def last_used(self) -> str | None:
        """Return the name of the project that was created or opened last, if it still exists."""
        with suppress(OSError, ValueError):
            return self._names_by_id().get(self._last_used.read_text("ascii"))
        return None

    def create(self, name: str, fill: Callable[[Project], object] | None = None) -> Project:
        """Make a project, which appears whole or not at all. Any text will do as a name.

        `fill` is given the empty project before it appears. Its folder then still has the suffix `UNFINISHED`.
        """
        with self._exclusive():
            if name in self.names():
                raise InputError(f"There is already a project called '{name}'. Choose another name.")
            draft = self._projects / f"{uuid4().hex}{UNFINISHED}"
            draft.mkdir(PRIVATE)
            with (draft / NAME_FILE).open("w", encoding="ascii") as file:
                json.dump(name, file)
                file.flush()
                os.fsync(file.fileno())
            project = Project(name, draft, self.queue)
            project.database.create(PROJECT_SCHEMA)
            if fill:
                fill(project)
            draft.rename(draft.with_suffix(""))
        return self.open(name)

    def open(self, name: str) -> Project:
        """Open a project, and remember it as the last used."""
        project = self.by_name(name)
        if self.last_used() != name:
            with suppress(OSError):  # A full disk must not keep the user from reading.
                self._last_used.write_text(project.id, "ascii")
        return project

    def by_name(self, name: str) -> Project:
        """Open a project without counting that as using it."""
        return self.by_id(self._id_of(name))

    def by_id(self, project_id: str) -> Project:
        """Open a project for background work, which does not count as using it."""
        name = self._names_by_id().get(project_id)
        if name is None:
            raise InputError("The project has been deleted.")
        project = Project(name, self._projects / project_id, self.queue)
        project.classes()  # A newer or damaged store is refused here, not in the middle of a page.
        return project

    def delete(self, name: str) -> None:
        """Remove a project, even a damaged one, with its cases, labels, runs and jobs."""
        with self._exclusive():
            folder = self._projects / self._id_of(name)
            jobs = Jobs(self.queue, folder.name)
            with suppress(InputError):  # On a full disk, that can only be done afterwards.
                jobs.forget()
            shutil.rmtree(folder.rename(folder.with_suffix(UNFINISHED)))
            jobs.forget()

    def _id_of(self, name: str) -> str:
        for project_id, known in self._names_by_id().items():
            if known == name:
                return project_id
        raise InputError(f"There is no project called '{name}'.")

    def _names_by_id(self) -> dict[str, str]:
        return {folder.name: _read_name(folder) for folder in self._folders() if self._is_project(folder)}

    def _folders(self) -> list[Path]:
        return [path for path in self._projects.glob("*") if path.is_dir() and path.suffix in ("", UNFINISHED)]

    def _is_project(self, folder: Path) -> bool:
        """A job that outlives its project may make the folder again, but neither of these files."""
        return not folder.suffix and any((folder / name).exists() for name in (NAME_FILE, STORE_FILE))

    def _leftovers(self) -> list[Path]:
        return [folder for folder in self._folders() if ID.fullmatch(folder.stem) and not self._is_project(folder)]

    def _sweep(self) -> None:
        for folder in self._leftovers():
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Keep other creators and deleters out, and clear away what a killed or failed one left."""
        with _plain_faults(), FileLock(self._lock_file):
            self._sweep()
            try:
                yield
            finally:
                self._sweep()


def _read_name(folder: Path) -> str:
    try:
        return str(json.loads((folder / NAME_FILE).read_bytes()))
    except (OSError, ValueError):
        return f"Unnamed project {folder.name}"


@contextmanager
def _plain_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if disk_is_full(error):
            raise InputError(DISK_FULL) from error
        raise InputError(
            f"The workspace folder cannot be changed: {error.strerror}. "
            f"Try again, or set {HOME_VARIABLE} to a folder that you can write to."
        ) from error
