"""One reader at work: the case before them, the one after it, and the answers that they can take back."""

import threading
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from weakref import WeakSet

from flare_core.workflows.reading import waiting
from flare_core.workflows.reading.refreshing import refresh_model
from flare_core.workflows.reading.suggesters import suggester_for
from flare_core.workflows.reading.waiting import Mode
from flare_core.workspace import Answer, Project, Snapshot

_desks: WeakSet["Desk"] = WeakSet()
_dealing = threading.RLock()


@dataclass(frozen=True)
class Turn:
    """One showing of a case. An answer names its turn, so that a late key cannot label the next case.

    Attributes:
        dealt: The mode chose the case. One that an undo brings back must not pass for a random one.
    """

    number: int
    case_id: str
    mode: Mode
    dealt: bool


class Desk:
    """Deals cases of my site to one reader. Desks of one process avoid each other's cases while others are left.

    The case after the present one is chosen ahead, so that its scan can be loaded in the meantime.
    """

    def __init__(self, project: Project, site: str, who: str, is_manned: Callable[[], bool] = lambda: True) -> None:
        self.project, self.site, self.who, self.is_manned = project, site, who, is_manned
        self.turn: Turn | None = None
        self.upcoming: str | None = None
        self.given = project.answers(site, who)
        self._turns = 0
        with _dealing:
            _desks.add(self)

    def deal(self, snapshot: Snapshot, mode: Mode, doubted: Sequence[str] = ()) -> Turn | None:
        """Return the present turn, starting one if the last was answered or belongs to another mode."""
        if self.turn and self.turn.mode is mode:
            return self.turn
        if mode is Mode.SUGGESTED:
            suggester_for(snapshot, self.site)  # It may be slow, so not while other desks wait.
        with _dealing:
            ahead = None if self.turn or mode is not Mode.SUGGESTED else self.upcoming
            self.turn = self.upcoming = None
            taken = self._taken()
            if ahead and not (snapshot.labels[waiting.among(snapshot, [ahead])] < 0).any():
                ahead = None
            if case_id := ahead or self._next(snapshot, mode, doubted, taken) or self._next(snapshot, mode, doubted):
                self._start(case_id, mode, dealt=True)
                self.upcoming = self._next(snapshot, mode, doubted, {case_id, *taken})
        return self.turn

    def answer(self, turn: Turn, label: str | None, note: str = "") -> Answer | None:
        """Save a label, or with None a skip, and end the turn. A turn that is over gives None and saves nothing."""
        if turn != self.turn:
            return None
        drawn = turn.dealt and turn.mode is Mode.SPOT_CHECK
        self.given.append(
            self.project.answer(self.site, turn.case_id, label, who=self.who, note=note, spot_check=drawn)
        )
        self.turn, self.upcoming = None, self.upcoming if turn.mode is Mode.SUGGESTED else None
        if label is not None:
            refresh_model(self.project)
        return self.given[-1]

    def undo(self, mode: Mode) -> Answer | None:
        """Take the last answer back, and show its case again."""
        if not self.given:
            return None
        self.project.undo(self.given[-1].id)
        undone = self.given.pop()
        self.upcoming = self.turn.case_id if self.turn and self.turn.mode is mode else None
        self._start(undone.case_id, mode)
        refresh_model(self.project)
        return undone

    def fetch(self, case_ids: Sequence[str]) -> None:
        """Queue some cases, and show the first of them now."""
        self.project.enqueue(self.site, case_ids)
        self.upcoming = next(iter(case_ids[1:]), None)
        self._start(case_ids[0], Mode.QUEUED)

    def _start(self, case_id: str, mode: Mode, *, dealt: bool = False) -> None:
        self._turns += 1
        self.turn = Turn(self._turns, case_id, mode, dealt)

    def _taken(self) -> set[str]:
        others = [d for d in _desks if (d.project.id, d.site) == (self.project.id, self.site) and d.is_manned()]
        return {case_id for desk in others for case_id in (desk.turn and desk.turn.case_id, desk.upcoming) if case_id}

    def _next(self, snapshot: Snapshot, mode: Mode, doubted: Sequence[str], taken: Collection[str] = ()) -> str | None:
        match mode:
            case Mode.SUGGESTED:
                cases = waiting.suggested(self.project, snapshot, self.who, suggester_for(snapshot, self.site), taken)
            case Mode.SPOT_CHECK:
                cases = self.project.spot_check_order(self.site, len(taken) + 1)
            case Mode.QUEUED:
                cases = self.project.queued(self.site)
            case Mode.SECOND_LOOK:
                cases = waiting.second_looks(self.project, snapshot, self.who, doubted)
            case Mode.SECOND_READING:
                cases = waiting.second_readings(self.project, snapshot, self.who)
        return next((case_id for case_id in cases if case_id not in taken), None)
