"""A slice and its heat map, for pages and reports. The map is made by a worker, which has PyTorch loaded."""

import time

from flare_core.errors import InputError
from flare_core.workflows.images.store import SliceStore, picture_name
from flare_core.workflows.outcomes import Outcome
from flare_core.workflows.worker import ensure_worker
from flare_core.workspace import Project

POLL_S, MOST_WAIT_S = 0.03, 30
HEAT_CAPTION = "What drove the prediction. Distrust it if the colour lies on borders or lettering and not on lung."


def heat_name(case_id: str) -> str:
    """Return the name of a run's artefact."""
    return f"heat {picture_name(case_id)}"


def heat_png(project: Project, run_id: int, case_id: str) -> bytes | None:
    """Return the heat map of a case at my site, waiting for it the first time. None if it was not predicted."""
    name = heat_name(case_id)
    if name not in project.runs.artefact_names(run_id):
        job = project.jobs.submit("heat", "adapt", {"run": run_id, "case": case_id})
        deadline = time.monotonic() + MOST_WAIT_S
        while (job := project.jobs.get(job.id)).active:
            if time.monotonic() > deadline:
                raise InputError("The heat map waits for a training to end. Open the case again afterwards.")
            ensure_worker(job.lane)
            time.sleep(POLL_S)
        if job.error:
            raise InputError(job.error)
    return project.runs.artefact(run_id, name) if name in project.runs.artefact_names(run_id) else None


def case_pictures(project: Project, site: str, case_id: str, run_id: int | None) -> list[tuple[str, bytes]]:
    """Return a slice and, if the run predicts it, its heat map: each a caption and a PNG. Other cases have none."""
    if not (file := SliceStore(project, site).picture(case_id)).exists():
        return []
    pictures = [("The slice", file.read_bytes())]
    if run_id is not None and (card := Outcome.load(project, run_id).card).target == site:
        key = f"Vermilion speaks for “{card.positive}”, and any other colour against." if card.positive else ""
        pictures += [(f"{HEAT_CAPTION} {key}", heat) for heat in filter(None, [heat_png(project, run_id, case_id)])]
    return pictures
