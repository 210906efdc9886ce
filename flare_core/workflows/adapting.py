"""The Adapt job: train on a project as it stands, try the result, and keep the run."""

from collections import Counter, defaultdict
from time import perf_counter
from typing import Any

import numpy as np

from flare_core.cohort import UNLABELLED
from flare_core.errors import InputError
from flare_core.evaluation.assessment import assess, hide_labels
from flare_core.progress import Progress, Update
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workflows.explaining import REASONS, pack_reasons
from flare_core.workflows.images.store import with_images
from flare_core.workflows.outcomes import MODEL, OUTCOME, THRESHOLD, Outcome, chosen
from flare_core.workspace import Project


def adapt_project(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """Add a run to the project. `arguments` are the method, the seed, the device, and perhaps `refresh`."""
    settings = dict(arguments)
    refresh = bool(settings.pop("refresh", False))
    start, snapshot = perf_counter(), project.snapshot()
    if snapshot.my_site is None:
        raise InputError("Mark one of the sites as my site first.")
    losses: dict[str, list[float]] = defaultdict(list)

    def record(update: Update) -> None:
        for name, value in update.losses.items():
            losses[name].append(value)
        progress(update)

    cohort = with_images(project, snapshot.cohort)
    passed_over = cohort.at(snapshot.my_site) & snapshot.drawn & ~snapshot.spot_check & (snapshot.labels != UNLABELLED)
    found = assess(
        cohort,
        target=snapshot.my_site,
        hidden_labels=snapshot.hidden_labels,
        spot_check_labels=snapshot.spot_check_labels,
        passed_over=snapshot.labels[passed_over],
        progress=record,
        **settings,
    )
    outcome = Outcome(
        card=found.model.card,
        trials=found.trials,
        notes=found.model.notes,
        sizes=dict(Counter(cohort.sites)),
        losses=dict(losses),
        labels=cohort.labels,
        hidden_labels=snapshot.hidden_labels,
        learnt=found.problem.labels != UNLABELLED,
        probabilities=found.probabilities,
        unlike=found.unlike,
        doubted=found.doubted,
        latents=found.latents(),
        held_out_latents=found.held_out_latents.astype(np.float32),
        seconds=perf_counter() - start,
    )
    progress(Update(1, "Saving"))
    artefacts = {OUTCOME: outcome.to_bytes(), MODEL: found.model.to_bytes(), REASONS: pack_reasons(found)}
    if (last := project.runs.latest()) and (choice := chosen(project, last.id)).threshold:
        before = Outcome.load(project, last.id).card
        if (before.target, before.classes, before.positive) == (snapshot.my_site, cohort.classes, cohort.positive):
            artefacts[THRESHOLD] = choice.settled(outcome).to_bytes()
    project.runs.add(snapshot, settings=settings, seed=settings["seed"], artefacts=artefacts, refresh=refresh)


def warm_up() -> None:
    """Pay for PyTorch's first calls before anybody waits for them."""
    cohort, hidden = hide_labels(synthetic_cohort({"a": 20, "b": 20}, features=7), "a", keep_per_class=1)
    assess(cohort, target="a", hidden_labels=hidden)
