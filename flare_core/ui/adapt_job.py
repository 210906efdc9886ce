"""Starting, following and cancelling the Adapt job. It lives in the workspace, so a reload does not disturb it."""

from typing import Any

import streamlit as st

from flare_core.audit.figures.training import loss_figure
from flare_core.methods.registry import METHODS, MOST_SEED, methods_for
from flare_core.ui.jobs import job_ending, job_progress
from flare_core.ui.runs import chart
from flare_core.workflows.reading.refreshing import default_settings
from flare_core.workspace import Job, Project

POLL_S, REDRAW_S = 0.25, 0.75  # A chart takes the browser most of a poll to draw.
SETTINGS_PX = 360
DEVICES = {"auto": "Automatic", "cpu": "CPU", "cuda": "NVIDIA GPU (CUDA)", "mps": "Apple GPU (MPS)"}


def adapt_controls(project: Project, *, blocked: bool) -> Job | None:
    """Show the button and the expert settings, and return the newest job."""
    job, cohort = project.jobs.latest("adapt"), project.cohort()
    usual = default_settings(cohort)
    with st.container(horizontal=True, vertical_alignment="center"):
        button = st.empty()
        with st.popover("Expert settings", type="tertiary"):
            settings = _settings(project, methods_for(cohort), {**usual, **(job.arguments if job else {})})
        if settings != usual:
            st.caption(f"{METHODS[settings['method']].title}, seed {settings['seed']}, {DEVICES[settings['device']]}")
    if button.button("Adapt", type="primary", width=160, disabled=blocked or bool(job and job.active)):
        project.jobs.submit("adapt", "adapt", settings)
        st.rerun()
    job_ending(job, "The last training was cancelled. Nothing was changed.")
    return job


def follow(project: Project, job_id: int) -> None:
    """Show a job's progress and losses until it ends."""
    st.fragment(job_progress, run_every=POLL_S)(project, job_id)
    _live_losses(project, job_id)


@st.fragment(run_every=REDRAW_S)
def _live_losses(project: Project, job_id: int) -> None:
    if losses := project.jobs.get(job_id).losses:
        chart(loss_figure(losses), "live losses")


def _settings(project: Project, methods: list[str], last: dict[str, Any]) -> dict[str, Any]:
    method = st.selectbox(
        "Method",
        methods,
        index=methods.index(last["method"]) if last["method"] in methods else 0,
        format_func=lambda name: METHODS[name].title,
        key=f"method {project.id}",
        width=SETTINGS_PX,
    )
    st.caption(f"**{METHODS[method].family}.** {METHODS[method].summary}", width=SETTINGS_PX)
    seed = st.number_input(
        "Seed",
        0,
        MOST_SEED,
        last["seed"],
        key=f"seed {project.id}",
        help="On a CPU, a seed always gives the same model.",
    )
    device = st.radio(
        "Device",
        list(DEVICES),
        index=list(DEVICES).index(last["device"]),
        format_func=DEVICES.__getitem__,
        key=f"device {project.id}",
        help="Automatic takes a GPU if there is one and the training is heavy enough to gain from it.",
    )
    return {"method": method, "seed": seed, "device": device}
