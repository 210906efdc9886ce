"""What a run leaves in the workspace for the pages, which never load PyTorch to show it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from flare_core.cohort import UNLABELLED, Cohort, Floats, Ints, Mask, Texts
from flare_core.evaluation.operating import operating_point
from flare_core.evaluation.trial import Trial
from flare_core.evaluation.trials import Trials
from flare_core.methods.card import MODEL_FILE, Card
from flare_core.packing import Format
from flare_core.workspace import Project, Snapshot

OUTCOME_FILE = Format("FLARE outcome", version=1)
CHOICE_FILE = Format("FLARE threshold", version=1)
OUTCOME, MODEL, THRESHOLD = "outcome", "model", "threshold"  # the names of a run's artefacts
OWN_ARRAYS = ("labels", "hidden_labels", "learnt", "probabilities", "latents", "held_out_latents")


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """A run's results. Its cases are those of its sites, in the order of a snapshot.

    Attributes:
        sizes: How many cases each site had.
        losses: The mean of each loss in each epoch.
        labels: (cases,) as they were visible when the run began.
        hidden_labels: (cases,) likewise.
        learnt: (cases,) which labels the model learnt from.
        probabilities: (my site's cases, classes).
        unlike: (my site's cases,) how each differs from the others, or "".
        doubted: The ids of my site's cases whose label deserves a second look, the most doubted first.
        latents: (cases, width).
        held_out_latents: (trial cases, width) from the models that predicted them.
    """

    card: Card
    trials: Trials
    notes: tuple[str, ...]
    seconds: float
    sizes: dict[str, int]
    losses: dict[str, list[float]]
    labels: Ints
    hidden_labels: Ints
    learnt: Mask
    probabilities: Floats
    unlike: Texts
    doubted: tuple[str, ...]
    latents: Floats
    held_out_latents: Floats

    @property
    def trial(self) -> Trial:
        """The cases on which the model is compared with its rivals."""
        return self.trials.comparison

    def cases(self, snapshot: Snapshot, *, with_hidden_labels: bool = False) -> Cohort:
        """Return the run's cases with its labels. A site only grows at its end, and removing it removes the run."""
        cohort = snapshot.cohort
        if len(cohort) != len(self.labels):
            sites = pd.Series(cohort.sites, dtype=object)
            cohort = cohort.take((sites.groupby(sites).cumcount() < sites.map(self.sizes)).to_numpy())
        labels = np.where(with_hidden_labels & (self.labels == UNLABELLED), self.hidden_labels, self.labels)
        return replace(cohort, labels=labels, classes=self.card.classes, positive=self.card.positive)

    def predictions(self, snapshot: Snapshot, threshold: float, case_id: str | None = None) -> pd.DataFrame:
        """Return the table that the model's `predict` gives at this threshold, with every label known by now.

        With `case_id`, it has only that case's row, if any.
        """
        cohort = snapshot.cohort
        rows = np.flatnonzero(cohort.at(self.card.target))[: len(self.probabilities)]
        wanted = slice(None) if case_id is None else cohort.case_ids[rows] == case_id
        mine = snapshot.visible.take(rows[wanted])
        table = replace(self.card, threshold=threshold).table(mine, self.probabilities[wanted], self.unlike[wanted])
        return table.assign(known_label=mine.label_names)

    def to_bytes(self) -> bytes:
        """Return the content of the artefact."""
        header = {"card": self.card.to_json(), "notes": self.notes, "seconds": self.seconds, "losses": self.losses}
        trials, arrays = self.trials.to_parts()
        header |= {"sizes": self.sizes, "trials": trials, "unlike": self.unlike.tolist(), "doubted": self.doubted}
        return OUTCOME_FILE.pack(header, arrays | {name: getattr(self, name) for name in OWN_ARRAYS})

    @classmethod
    def load(cls, project: Project, run_id: int) -> Self:
        """Read a run's outcome."""
        header, arrays = OUTCOME_FILE.unpack(project.runs.artefact(run_id, OUTCOME), f"The outcome of run {run_id}")
        return cls(
            card=Card.from_json(header["card"]),
            trials=Trials.from_parts(header["trials"], arrays),
            unlike=np.array(header["unlike"], dtype=object),
            doubted=tuple(header["doubted"]),
            notes=tuple(header["notes"]),
            seconds=header["seconds"],
            sizes=header["sizes"],
            losses=header["losses"],
            **{name: arrays[name] for name in OWN_ARRAYS},
        )


@dataclass(frozen=True)
class Choice:
    """The user's threshold: none, one set by hand, or one that aims to miss at most one positive case in `one_in`."""

    threshold: float | None = None
    one_in: int | None = None

    def settled(self, outcome: Outcome) -> Self:
        """Return the choice with the threshold that its aim takes for this run."""
        if self.one_in is None:
            return self
        return replace(self, threshold=operating_point(outcome.trials, outcome.card, self.one_in).threshold)

    def to_bytes(self) -> bytes:
        """Return the content of the artefact."""
        return CHOICE_FILE.pack(vars(self), {})


def chosen(project: Project, run_id: int) -> Choice:
    """Return what the user has chosen for a run."""
    if THRESHOLD not in project.runs.artefact_names(run_id):
        return Choice()
    return Choice(**CHOICE_FILE.unpack(project.runs.artefact(run_id, THRESHOLD), f"The threshold of run {run_id}")[0])


def chosen_threshold(project: Project, run_id: int) -> float | None:
    """Return the threshold that the user has set for a run, if any."""
    return chosen(project, run_id).threshold


def choose(project: Project, run_id: int, choice: Choice) -> None:
    """Keep a choice with its run."""
    project.runs.add_artefact(run_id, THRESHOLD, choice.to_bytes())


def model_file(project: Project, run_id: int, threshold: float) -> bytes:
    """Return a run's model file, calling cases positive from this threshold."""
    header, arrays = MODEL_FILE.unpack(project.runs.artefact(run_id, MODEL), f"The model of run {run_id}")
    return MODEL_FILE.pack(header | {"threshold": threshold}, arrays)
