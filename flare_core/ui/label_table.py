"""My site's cases, with a button a class.

A button holds no value, so a click names its own case and class, and no rerun or other tab can replay an old one.
"""

import streamlit as st

from flare_core.cohort import UNLABELLED, Cohort, Ints
from flare_core.ui.case_view import name_parts
from flare_core.ui.faults import shown_errors
from flare_core.ui.reading_room import read_now
from flare_core.ui.shell import reader_name
from flare_core.ui.slice_view import thumbnail
from flare_core.ui.state import page_of, remembered
from flare_core.ui.text import counted, plain
from flare_core.workflows.labelling import Order, find_cases
from flare_core.workflows.reading.refreshing import refresh_model
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Project

ROWS_A_COLUMN = 8
MOST_CLASSES_IN_TWO_COLUMNS = 2


def label_table(project: Project, site: str) -> None:
    """Show one page of cases, with a search, a filter and an order."""
    snapshot = project.snapshot()
    cohort = snapshot.visible
    own = {answer.case_id: answer.label for answer in project.answers(site, reader_name()) if not answer.skipped}
    patients = Intake(project, site).record().names
    filters = {"All cases": None, "Unlabelled": UNLABELLED} | {f"Labelled {c}": i for i, c in enumerate(cohort.classes)}
    with st.container(horizontal=True):
        search = st.text_input("Search", placeholder="Case or patient id", icon=":material/search:")
        shown = st.selectbox("Show", list(filters), width=220)
        order = st.selectbox("Order", tuple(Order), width=220) or Order.TABLE

    # The list is kept while the filters are, so that labelling a case does not move the next under the pointer.
    view = (project.id, site, search, shown, order)
    rows: Ints = remembered(
        st.session_state,
        "listed_cases",
        (view, snapshot.site_digests),
        lambda: find_cases(cohort, site, search=search, names=patients, label=filters[shown], order=order),
    )
    if not len(rows):
        st.info("No case matches. Clear the search, or show all cases.")
        return
    columns = st.columns(2 if len(cohort.classes) <= MOST_CLASSES_IN_TWO_COLUMNS else 1)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"{counted(len(rows), 'case')}. Each click is saved at once, as {plain(reader_name())}.")
        page = rows[page_of(len(rows), size=ROWS_A_COLUMN * len(columns), key=f"page.{view}.{len(rows)}")]
    for index, column in enumerate(columns):
        if len(part := page[index * ROWS_A_COLUMN :][:ROWS_A_COLUMN]):
            with column.container(border=True, gap="xsmall"):
                for row in part:
                    name = name_parts(cohort, row, patients, blind=snapshot.hidden_labels[row] >= 0)
                    _case(project, cohort, row, "".join(name), own)


def forget_list() -> None:
    """Filter and sort anew on the next showing."""
    st.session_state.pop("listed_cases", None)


def _case(project: Project, cohort: Cohort, row: int, title: str, own: dict[str, str | None]) -> None:
    site, case_id, label = cohort.sites[row], cohort.case_ids[row], cohort.labels[row]
    key = f"{project.id}.{site}.{case_id}"
    wrap = len(cohort.classes) > MOST_CLASSES_IN_TWO_COLUMNS
    with st.container(horizontal=True, wrap=wrap, vertical_alignment="center", gap="xsmall", key=f"case.{case_id}"):
        thumbnail(project, site, case_id)
        st.markdown(title, width="stretch")
        for index, name in enumerate(cohort.classes):
            st.button(
                plain(name),
                type="primary" if index == label else "secondary",
                size="small",
                key=f"label.{index}.{key}",
                on_click=_save,
                args=(project, site, case_id, name),
            )
        st.button(
            "Clear",
            type="tertiary",
            size="small",
            disabled=not own.get(case_id),
            help="Withdraw your own label." if label != UNLABELLED and not own.get(case_id) else None,
            key=f"clear.{key}",
            on_click=_save,
            args=(project, site, case_id, None),
        )
        st.button("Read", type="tertiary", size="small", key=f"read.{key}", on_click=read_now, args=([case_id],))


@shown_errors()
def _save(project: Project, site: str, case_id: str, label: str | None) -> None:
    project.set_labels(site, {case_id: label}, who=reader_name())
    refresh_model(project)
