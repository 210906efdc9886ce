"""What a run keeps so that the pages can give reasons without PyTorch, and the way back from it."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from flare_core.audit.ranges import partner_cases
from flare_core.audit.reasons import Explainer
from flare_core.audit.slopes import Slopes
from flare_core.cohort import Cohort, Ints
from flare_core.methods.card import MODEL_FILE
from flare_core.methods.scaling import Scale
from flare_core.packing import Format
from flare_core.slices.weights import encoder_of
from flare_core.tables.merging import columns_by_name
from flare_core.workflows.outcomes import MODEL, Outcome
from flare_core.workspace import Project

if TYPE_CHECKING:
    from flare_core.evaluation.assessment import Assessment

REASONS_FILE = Format("FLARE reasons", version=1)
REASONS = "reasons"  # the name of a run's artefact


def pack_reasons(found: "Assessment") -> bytes:
    """Return the content of the artefact."""
    from flare_core.audit.gradients import measure_slopes

    model, problem = found.model, found.problem
    explained = problem.mine & (not encoder_of(model.card.feature_set))  # A slice gets a heat map instead.
    slopes = measure_slopes(model.classifier, problem.features, np.flatnonzero(explained), seed=model.card.seed)
    return REASONS_FILE.pack({}, vars(slopes))


def load_explainer(project: Project, run_id: int, outcome: Outcome, cases: Cohort) -> Explainer:
    """Return what explains a run's cases at my site. It quotes the partners' labels or, with no partner, mine."""
    _, kept = REASONS_FILE.unpack(project.runs.artefact(run_id, REASONS), f"The reasons of run {run_id}")
    _, model = MODEL_FILE.unpack(project.runs.artefact(run_id, MODEL), f"The model of run {run_id}")
    card, learnt = outcome.card, np.flatnonzero(outcome.learnt)
    return Explainer(
        card=card,
        slopes=Slopes(**kept),
        scale=Scale(model["knots"], model["heights"]),
        cases=cases,
        columns=_positions(cases, card.feature_names),
        reference=partner_cases(cases, card.target, learnt) if card.source_weights else cases.take(learnt),
    )


def _positions(cases: Cohort, names: tuple[str, ...]) -> Ints:
    """Find columns as the model does: a site that was added since the run may have changed their spelling."""
    numbered = replace(cases.take(np.arange(1)), features=np.arange(len(cases.feature_names), dtype=float)[None])
    return columns_by_name(numbered, names)[0].astype(int)
