"""Beside an open case: why the model called it so, the labelled cases most like it, and its patient's course."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from flare_core.audit.colours import class_colours
from flare_core.audit.figures.reasons import course_figure, views_figure
from flare_core.audit.reasons import Explainer
from flare_core.cohort import UNLABELLED, Cohort
from flare_core.methods.involvement import involvement
from flare_core.slices.weights import encoder_of
from flare_core.ui.reason_words import course_sentence, reason_lines, summary
from flare_core.ui.runs import RunView, chart
from flare_core.ui.scores import card_in_force
from flare_core.ui.slice_view import heat_map, thumbnail
from flare_core.ui.text import plain
from flare_core.workflows.explaining import load_explainer
from flare_core.workflows.relatives import Likeness, patient_course
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Project

SIMILAR_EACH = 3
HOW = (
    "Each feature counts by how far it lies from what is typical at my site, so that a difference between scanners "
    "does not count as disease. A range is the middle half of the labelled cases. "
    "This says what the model relied on, not what made the patient ill."
)


def why_this_case(view: RunView, row: int) -> None:
    """Show the views and features that drove the prediction of one of the run's cases."""
    card, likeness = card_in_force(view), _likeness(view, view.key)
    if not likeness.mine[row]:
        st.caption("The model predicts my site's cases only, and this one is from a partner site.")
        return
    (called,) = card.calls(view.outcome.probabilities[[likeness.mine[:row].sum()]])
    if encoder_of(card.feature_set) and called != UNLABELLED:
        heat_map(view, likeness.cases.case_ids[row])
        return
    explainer = _explainer(view, view.key)
    if called == UNLABELLED or row not in explainer.slopes.rows:
        st.caption("There are no reasons to give: this case's features are missing or cannot be relied on.")
        return
    found, sites = explainer.explain(row, called), explainer.reference.site_names
    where = "My labels" if card.target in sites else f"Partner site{'s' * (len(sites) > 1)}"
    colours = class_colours(card.classes, card.positive)
    st.markdown(summary(found, len(card.feature_names)), help=HOW)
    if len(found.views) > 1:
        chart(views_figure(found, colours), f"why views {view.key} {row}")
    for name in (found.called, found.rival):
        if lines := [reason_lines(reason, where) for reason in found.reasons if reason.towards == name]:
            with st.container(gap="xxsmall"):
                st.markdown(f"{_dot(colours[name])} **For {plain(name)}**")
                for headline, detail in lines:
                    st.markdown(headline + (f"  \n:small[:gray[{detail}]]" if detail else ""))


def similar_cases(view: RunView, row: int, on_open: Callable[[int], None]) -> None:
    """List the labelled cases of other patients that the model finds most like this one, each with a button."""
    likeness, now = _likeness(view, view.key), view.snapshot.cohort
    similar, cases = likeness.similar(row, view.snapshot, each=SIMILAR_EACH), likeness.cases
    if not similar:
        st.caption("No labelled case of another patient resembles this one.")
        return
    colours, percents = class_colours(now.classes, now.positive), involvement(cases)
    names = {site: Intake(view.project, site).record().names for site in set(cases.sites[list(similar)])}
    for heading, mine in (("At my site", True), ("At the partner sites", False)):
        if own := [other for other in similar if likeness.mine[other] == mine]:
            listed = st.container(gap="xxsmall")
            listed.caption(heading)
            for other in own:
                site, case, label = cases.sites[other], cases.case_ids[other], similar[other]
                facts = [] if np.isnan(percents[other]) else [f"{percents[other]:.0f}% involved"]
                facts += [plain(site)] if not mine and len(cases.site_names) > 2 else []
                words = f"{_dot(colours[label])} **{plain(label)}** · {plain(names[site].get(case, case))}"
                line = listed.container(horizontal=True, wrap=False, vertical_alignment="center")
                with line:
                    thumbnail(view.project, site, case)
                line.markdown(words + "".join(f" :small[:gray[· {fact}]]" for fact in facts), width="stretch")
                line.button("Open", key=f"similar {view.key} {row} {other}", on_click=on_open, args=(other,))


def involvement_over_time(project: Project, cohort: Cohort, row: int) -> None:
    """Plot the involvement of the case's patient by scan date. With fewer than two dates, draw nothing."""
    course = patient_course(project, cohort, row)
    known = course.dropna()
    if known["date"].nunique() > 1:
        st.markdown(course_sentence(known, left_out=len(course) - len(known)))
        chart(course_figure(known), f"course {project.id} {row}")


def _dot(colour: str) -> str:
    return f':color[●]{{foreground="{colour}"}}'


@st.cache_resource(max_entries=2, show_spinner=False)
def _likeness(_view: RunView, key: str) -> Likeness:
    return Likeness.of(_view.outcome, _view.outcome.cases(_view.snapshot))


@st.cache_resource(max_entries=2, show_spinner=False)
def _explainer(_view: RunView, key: str) -> Explainer:
    return load_explainer(_view.project, _view.run.id, _view.outcome, _likeness(_view, key).cases)
