"""The Audit page's maps and panels."""

from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from flare_core.audit.data import STAGES, Stage
from flare_core.audit.figures.maps import map_figure
from flare_core.audit.projections import Method
from flare_core.ui.faults import shown_errors
from flare_core.ui.map_view import map_points, map_view
from flare_core.ui.opening import open_cases
from flare_core.ui.runs import RunView, chart
from flare_core.ui.steps import page_file
from flare_core.ui.text import counted, plain
from flare_core.workflows.pictures import Pictures, audit_cases, map_name
from flare_core.workflows.reading.waiting import Mode, among

STAGE_TITLES: dict[Stage, tuple[str, str]] = {
    "raw": ("Raw", "The features as measured, on one scale for all sites."),
    "scaled": ("Scaled by site", "Each site on its own scale. This alone hides the drift of every single feature."),
    "adapted": ("Adapted", "The model's latent features, from which it predicts."),
}
MOUSE = "Click to open a case. Draw a lasso to queue my unlabelled cases. Ctrl and the wheel zoom."
QUEUED = {"mode": Mode.QUEUED.value}
WAITING = "This picture is on its way."


def maps(view: RunView, ready: frozenset[str], method: Method, colour_by: str) -> None:
    """Show the three stages side by side, with PCA standing in for a map that is not ready."""
    _queue_link(view)
    for column, stage in zip(st.columns(len(STAGES)), STAGES, strict=True):
        title, meaning = STAGE_TITLES[stage]
        shown = method if map_name(method, stage) in ready else "PCA"
        name = map_name(shown, stage)
        column.markdown(
            f"**{title}** :gray[· {shown}{'' if shown == method else f', until {method} is ready'}]", help=meaning
        )
        if name not in ready:
            column.caption(WAITING)
            continue
        points, verdict = _map(view, view.key, name, colour_by)
        with column:
            map_view(points, f"map {view.key} {stage}", partial(_select, view))
        column.caption(verdict)


def panel(view: RunView, ready: frozenset[str], name: str) -> None:
    """Show a picture's verdicts, then its figures, then its table."""
    if name not in ready:
        st.caption(WAITING)
        return
    found = Pictures(view.project, view.run.id).panel(name)
    st.markdown("  \n".join(map(plain, found.verdicts)))
    for index, figure in enumerate(found.figures):
        chart(figure, f"{name} {index}")
    if found.table:
        with st.expander("Every feature"):
            st.dataframe(pd.DataFrame(found.table), hide_index=True)


@st.cache_resource(max_entries=18, show_spinner=False)
def _map(_view: RunView, run_key: str, name: str, colour_by: str) -> tuple[str, str]:
    embedding = Pictures(_view.project, _view.run.id).map(name)
    figure = map_figure(embedding, audit_cases(_view.outcome, _view.snapshot), colour_by)
    return map_points(figure), embedding.verdict


@shown_errors()
def _select(view: RunView, rows: list[int], lasso: bool) -> None:
    if not lasso:
        open_cases(view, rows[:1])
        return
    cases, site = view.outcome.cases(view.snapshot).take(np.array(rows, dtype=int)), str(view.snapshot.my_site)
    wanted = among(view.snapshot, cases.case_ids[cases.sites == site].tolist()) & (view.snapshot.labels < 0)
    view.project.enqueue(site, view.snapshot.cohort.case_ids[wanted & ~view.snapshot.held_out])
    if not wanted.any():
        st.toast("The lasso holds no unlabelled case of my site.")


def _queue_link(view: RunView) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(MOUSE, width="content")
        if waiting := view.project.queued(str(view.snapshot.my_site)):
            label = f"Label the {counted(len(waiting), 'queued case')}"
            st.page_link(page_file("label"), label=label, icon=":material/arrow_forward:", query_params=QUEUED)
