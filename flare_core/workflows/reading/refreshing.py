"""Training anew in the background when the labels have changed."""

from typing import Any

from flare_core.cohort import Cohort
from flare_core.methods.registry import METHODS, default_method
from flare_core.workspace import Project

MOST_COST = 10  # A slower method would fall ever further behind the reader, and waits for the Adapt button.


def default_settings(cohort: Cohort) -> dict[str, Any]:
    """Return the Adapt job's arguments for a user who has changed none."""
    return {"method": default_method(cohort), "seed": 0, "device": "auto"}


def awaits_confirmation(project: Project) -> bool:
    """Return whether the sites' labels mean different things, and nobody has accepted that yet."""
    return project.meanings_differ() and not project.meanings_confirmed()


def refresh_model(project: Project) -> None:
    """Adapt again with the last settings, if there is anything new to learn. Quick labels share one training."""
    snapshot, run, job = project.snapshot(), project.runs.latest(), project.jobs.latest("adapt")
    is_current = run and run.fingerprint == snapshot.fingerprint and not (job and job.active)
    labels = snapshot.cohort.labels
    if is_current or awaits_confirmation(project) or len(set(labels[labels >= 0].tolist())) < 2:
        return
    settings = default_settings(snapshot.cohort) | dict(job.arguments if job else run.settings if run else {})
    method = str(settings["method"])
    if METHODS[method].cost <= MOST_COST and method != "danet":  # On a GPU, that trains a whole encoder for each fold.
        project.jobs.submit("adapt", "adapt", settings | {"refresh": True}, again=True)
