"""An opened case: its scan, its prediction, and the reasons for it."""

from functools import partial

import pandas as pd
import streamlit as st

from flare_core.ui.case_removal import remove_case_button
from flare_core.ui.case_view import case_name, case_view, row_of, wrong_masks_button
from flare_core.ui.dicom_results import case_dicom_results
from flare_core.ui.faults import shown_errors
from flare_core.ui.opening import OPENED, Opened, close
from flare_core.ui.opinion import called, measurement, prediction_of
from flare_core.ui.reports import case_report_button
from flare_core.ui.runs import RunView, latest_run
from flare_core.ui.text import plain
from flare_core.ui.why import involvement_over_time, similar_cases, why_this_case
from flare_core.workspace import Project, Snapshot

VIEWER_PX = 540


def opened_case(project: Project) -> None:
    """Show the cases that a click has opened, if any."""
    if OPENED in st.session_state:
        _dialog(project)


@st.dialog("Case", width="large", on_dismiss=close)
def _dialog(project: Project) -> None:
    opened: Opened = st.session_state[OPENED]
    snapshot = project.snapshot()
    site, case_id = opened.case(opened.place) or ("", "")
    row, view = row_of(snapshot.cohort, site, case_id), latest_run(project, snapshot)
    if row is None:
        st.info("This case is no longer in the project.")
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container(key="opened_case"):
            st.markdown(f"{case_name(project, snapshot, row)} :gray[· {plain(site)}]")
        _steps(opened)
    picture, words = st.columns([3, 2], gap="medium")
    with picture:
        case_view(project, snapshot, row, key="opened", height_px=VIEWER_PX, then=opened.case(opened.place + 1))
        with st.container(horizontal=True, gap="xsmall"), shown_errors():
            case_report_button(project, snapshot, view, row)
            case_dicom_results(project, snapshot, view, row)
            remove_case_button(project, site, case_id)
    with words, shown_errors():
        _facts(snapshot, view, row)
        with st.container(horizontal=True, gap="xsmall"):
            if site == snapshot.my_site:
                _queue_button(project, site, case_id)
            wrong_masks_button(project, snapshot, row, key="opened")
        involvement_over_time(project, snapshot.visible, row)
        if view and (run_row := row_of(view.outcome.cases(snapshot), site, case_id)) is not None:
            why, similar = st.tabs(["Why", "Similar labelled cases"])
            with why:
                why_this_case(view, run_row)
            with similar:
                similar_cases(view, run_row, partial(_visit, view, opened))


def _steps(opened: Opened) -> None:
    if opened.came_from:
        st.button("Back", shortcut="B", on_click=opened.came_from.show)
    if len(opened.case_ids) > 1:
        st.caption(f"{opened.place + 1:,} of {len(opened.case_ids):,}", width="content")
        for label, step in (("Previous", -1), ("Next", 1)):
            beyond = opened.case(opened.place + step) is None
            st.button(label, shortcut=label[0], disabled=beyond, on_click=opened.step, args=[step])


def _facts(snapshot: Snapshot, view: RunView | None, row: int) -> None:
    cases = snapshot.visible
    found = prediction_of(view, cases.sites[row], cases.case_ids[row]) if view else None
    facts = [f"Labelled **{plain(label)}**." if (label := cases.label_names[row]) else "Unlabelled."]
    if view and found is not None:
        facts.insert(0, f"Predicted {called(found, view)}." if pd.notna(found["prediction"]) else "**Not predicted.**")
    st.markdown(" ".join([*facts, measurement(snapshot, row)]))
    if found is not None and (doubts := [found[name] for name in ("needs_reader", "note") if found.get(name)]):
        st.warning("**Needs a reader.** " * bool(found["needs_reader"]) + plain(" ".join(dict.fromkeys(doubts))))


def _queue_button(project: Project, site: str, case_id: str) -> None:
    waits = case_id in project.queued(site)
    st.button(
        "Queued for labelling" if waits else "Queue for labelling",
        shortcut="Q",
        width="stretch",
        disabled=waits,
        key=f"queue {case_id}",
        on_click=shown_errors()(project.enqueue),
        args=(site, [case_id]),
    )


def _visit(view: RunView, came_from: Opened, row: int) -> None:
    similar = Opened.of_run(view, [row])
    similar.came_from = came_from
    similar.show()
