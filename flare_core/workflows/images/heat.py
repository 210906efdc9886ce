"""Heat maps of slices: for a model and its cases, and as a job for one case of a run."""

from collections.abc import Iterator
from typing import Any

from PIL import Image

from flare_core.audit.colours import class_colours
from flare_core.audit.figures.heat import heat_picture
from flare_core.audit.heat import heat
from flare_core.cohort import Cohort
from flare_core.errors import InputError
from flare_core.methods.danet.feeds import read_squares
from flare_core.methods.model import Model
from flare_core.methods.registry import model_from_bytes
from flare_core.progress import Progress
from flare_core.workflows.images.store import png, with_images
from flare_core.workflows.images.viewing import heat_name
from flare_core.workflows.outcomes import MODEL
from flare_core.workspace import Project


def heat_maps(model: Model, cohort: Cohort, *, site: str | None = None) -> Iterator[tuple[str, Image.Image]]:
    """Yield the id of each slice that `model.predict` predicts, and its picture, tinted by what drove the prediction.

    Each place has the colour of the class that it speaks for: vermilion for the positive one.
    """
    cases, card = model.cases(cohort, site), model.card
    if cases.images is None:
        raise InputError("Heat maps need slice images, and these cases have none.")
    colours = list(class_colours(card.classes, card.positive).values())
    for row, first, second, pushes in heat(model, cases):
        (square,) = read_squares(cases.images[[row]])
        yield cases.case_ids[row], heat_picture(square, pushes, colours[first], colours[second])


def heat_of_case(project: Project, arguments: dict[str, Any], progress: Progress) -> None:
    """The job: keep the heat map of `arguments["case"]` with the run `arguments["run"]`."""
    model, cohort = model_from_bytes(project.runs.artefact(arguments["run"], MODEL), "The model"), project.cohort()
    case = cohort.take(cohort.at(model.card.target) & (cohort.case_ids == arguments["case"]))
    for case_id, picture in heat_maps(model, with_images(project, case)):
        project.runs.add_artefact(arguments["run"], heat_name(case_id), png(picture))
