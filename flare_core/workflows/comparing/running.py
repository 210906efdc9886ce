"""Working through a plan. Each arm is kept as soon as it is scored, so a comparison that is cut short resumes."""

import hashlib
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from flare_core import __version__
from flare_core.cohort import UNLABELLED, Cohort, Mask
from flare_core.errors import InputError, listing
from flare_core.evaluation.comparison.arms import Team, rows, teams
from flare_core.evaluation.comparison.bench import Bench
from flare_core.evaluation.comparison.cost import seconds_for
from flare_core.evaluation.comparison.marks import RANKED_BY
from flare_core.evaluation.comparison.plan import Plan, Study
from flare_core.evaluation.independence import site_warnings
from flare_core.progress import Progress, Update, silent, stage
from flare_core.tables.details import wrongly_segmented
from flare_core.workflows.comparing.record import Comparison, Sizes
from flare_core.workflows.comparing.training import trained, wall_seconds
from flare_core.workflows.images.store import with_images
from flare_core.workflows.parallel import check_cluster
from flare_core.workspace import Project, Snapshot

PLAN = TypeAdapter(Plan)
NEEDS = {Study.SOURCES: "two labelled partner sites", Study.VIEWS: "features of two views"}
PICTURES_S = 12.0
SETTLING_S = 30.0  # after so long, this computer's own pace counts as much as the estimate


class Session:
    """A plan that has been checked against a cohort, with whatever an earlier run has left in `file`."""

    def __init__(self, cohort: Cohort, plan: Plan, file: Path | None = None, *, cluster: str | None = None) -> None:
        if cluster:
            check_cluster(cluster)
        if plan.device != "auto" and (not cluster or Study.PICTURES in plan.studies):  # Pictures are made here.
            from flare_core.device import choose_device  # It loads PyTorch.

            choose_device(plan.device, step_size=0)
        self.bench, self.file, self.cluster = Bench(cohort, plan), file, cluster
        self.comparison = _begin(self.bench)
        self.resumes = False
        with suppress(InputError):  # A damaged file is no reason not to compare.
            if file and (earlier := Comparison.load(file)) and earlier.footing == self.comparison.footing:
                self.comparison.marks.update({key: marks for key, marks in earlier.marks.items() if not marks.failure})
                self.resumes = earlier.plan == self.bench.plan and not earlier.finished
                if earlier.plan.protocols[0] == self.bench.plan.protocols[0] and Study.PICTURES in plan.studies:
                    self.comparison.pictures.update(earlier.pictures)

    @property
    def notes(self) -> list[str]:
        """What is left out, and why. They may name cases, and so are not saved."""
        bench, plan = self.bench, self.bench.plan
        notes = [*bench.impossible, *bench.problem.notes, *site_warnings(bench.cohort)]
        for protocol, sizes in self.comparison.sizes.items():
            if rare := listing(name for name, n in zip(bench.cohort.classes, sizes.test, strict=True) if not n):
                notes.append(f"'{plan.title(protocol)}' does not test {rare}: my site has too few such patients.")
        if not bench.problem.sources:
            notes.append("There is no labelled partner site, so the methods that need one are left out.")
        for study in NEEDS.keys() & set(plan.studies) - {row.study for row in self.comparison.rows}:
            notes.append(f"The study '{study}' is left out: it needs {NEEDS[study]}.")
        return notes

    @property
    def waiting(self) -> dict[Team, float]:
        """What is still to train, with its estimated seconds."""
        arms = (arm for row in self.comparison.rows for arm in row.arms if arm.key not in self.comparison.marks)
        return {team: seconds_for(team, self.bench.problem, self.bench.plan) for team in teams(arms)}

    @property
    def seconds_left(self) -> float:
        """An estimate for this computer."""
        return wall_seconds(self.bench, self.waiting) + PICTURES_S * self._wants_pictures()

    def run(self, progress: Progress = silent, on_result: Callable[[str], object] = lambda _: None) -> Comparison:
        """Train what is missing. `on_result` gets a line of text after each arm."""
        self._keep()
        share = 1 - PICTURES_S * self._wants_pictures() / (self.seconds_left or 1)
        self._train(stage(progress, 0, share), on_result)
        if self._wants_pictures():
            from flare_core.workflows.comparing.pictures import latent_pictures  # It loads t-SNE.

            self.comparison.pictures.update(latent_pictures(self.bench, stage(progress, share, 1, "Drawing")))
        progress(Update(1, "Saving"))
        self.comparison = replace(self.comparison, finished=True)
        self._keep()
        return self.comparison

    def _train(self, progress: Progress, on_result: Callable[[str], object]) -> None:
        waiting, start = self.waiting, monotonic()
        count, whole = len(waiting), wall_seconds(self.bench, waiting)
        rows_of = {arm: row for row in reversed(self.comparison.rows) for arm in row.arms}

        def tick() -> None:
            left = wall_seconds(self.bench, waiting)
            pace = (monotonic() - start + SETTLING_S) / (whole - left + SETTLING_S)
            ahead = f": {duration(pace * left)} to go" if waiting else ""
            progress(Update(1 - left / whole, f"Trained {count - len(waiting):,} of {count:,}{ahead}"))

        with closing(trained(self.bench, dict(waiting), tick, self.cluster)) as results:
            for team, found in results:
                del waiting[team]
                tick()
                self.comparison.marks.update({arm.key: marks for arm, marks in zip(team, found, strict=True)})
                self._keep()
                for arm, marks in zip(team, found, strict=True):
                    result = marks.failure or f"{RANKED_BY} {np.mean(marks.scores[RANKED_BY]):.1%}"
                    row = rows_of[arm]
                    detail = arm.choice if len(row.arms) > 1 else row.group * bool(row.study)
                    on_result(": ".join(filter(None, [row.table, row.name, detail, result])))

    def _wants_pictures(self) -> bool:
        return Study.PICTURES in self.bench.plan.studies and not self.comparison.pictures

    def _keep(self) -> None:
        if self.file:
            self.comparison.save(self.file)


def compare_project(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """Run the job whose arguments are a plan."""
    cohort = with_images(project, known_cases(project.snapshot()))
    Session(cohort, PLAN.validate_python(arguments), project.comparison_file).run(progress)


def known_cases(snapshot: Snapshot) -> Cohort:
    """Return the cases with their visible and hidden labels. Those of the spot check stay out of every choice."""
    hidden = np.where(snapshot.held_out, UNLABELLED, snapshot.hidden_labels)
    return replace(snapshot.cohort, labels=np.maximum(snapshot.cohort.labels, hidden))


def is_stale(comparison: Comparison, snapshot: Snapshot) -> bool:
    """Return whether a project has changed since its comparison."""
    return (comparison.plan.target, comparison.data) != (snapshot.my_site, data_hash(known_cases(snapshot)))


def data_hash(cohort: Cohort) -> str:
    """Return a hash of all that a comparison reads of a cohort."""
    texts = (cohort.sites.tolist(), cohort.patients.tolist(), cohort.feature_names, sorted(cohort.set_aside))
    digest = hashlib.sha256(repr((texts, cohort.views, cohort.classes, cohort.positive)).encode())
    for array in (cohort.features, cohort.labels.astype("<i4"), wrongly_segmented(cohort)):
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def duration(seconds: float) -> str:
    """Return words such as `about 40 seconds`."""
    if seconds < 90:
        return f"about {max(5 * round(seconds / 5), 5)} seconds"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"


def _begin(bench: Bench) -> Comparison:
    cohort, problem, plan = bench.cohort, bench.problem, bench.plan
    one_hot = cohort.labels[:, None] == np.arange(len(cohort.classes))

    def mean_counts(sets: Mask) -> list[float]:
        return (sets.mean(axis=0) @ one_hot).tolist()

    return Comparison(
        plan=plan,
        data=data_hash(cohort),
        release=__version__,
        classes=cohort.classes,
        positive=cohort.positive,
        features=len(problem.feature_names),
        sources={name: one_hot[problem.domains == n].sum(axis=0).tolist() for n, name in enumerate(problem.sources, 1)},
        sizes={p: Sizes(train=mean_counts(e.train), test=mean_counts(e.test)) for p, e in bench.partitions.items()},
        rows=rows(plan, problem),
    )
