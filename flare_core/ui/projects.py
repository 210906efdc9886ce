"""Which project this browser tab works on, and the widgets that choose, create, back up and delete one."""

import threading

import streamlit as st

from flare_core.errors import InputError
from flare_core.files import free_bytes
from flare_core.ui.backups import backup_download, backup_upload
from flare_core.ui.faults import shown_errors
from flare_core.ui.text import plain
from flare_core.workflows.demo import open_demo, open_phantom_demo
from flare_core.workspace import Workspace

FIRST_PROJECT = "My project"
LOW_DISK_BYTES = 200 * 10**6
_CHOSEN, _CHOOSER = "chosen project", "project"
_first_start = threading.Lock()


def current_name() -> str:
    """Return this tab's project, kept in its address, or else the one used last. On a first start, make one."""
    workspace = Workspace()
    with _first_start:
        names = workspace.names() or [workspace.create(FIRST_PROJECT).name]
    if st.session_state.get(_CHOSEN) not in names:
        asked = st.query_params.get(_CHOOSER)
        st.session_state[_CHOSEN] = asked if asked in names else workspace.last_used() or names[0]
    return st.session_state[_CHOSEN]


def project_menu() -> None:
    """Show the chooser, which opens no project itself: a damaged one can still be left or deleted."""
    name = st.session_state[_CHOOSER] = current_name()
    with st.container(gap="xxsmall"):
        st.markdown(":small[Project]")  # The box's own label would say "(required)".
        st.selectbox(
            "Project",
            Workspace().names(),
            index=None,
            required=True,
            key=_CHOOSER,
            bind="query-params",
            on_change=_choose,
            label_visibility="collapsed",
        )
        first, second = st.container(horizontal=True), st.container(horizontal=True)
    if first.button("New", icon=":material/add:", type="tertiary", help="Start an empty project"):
        _create()
    first.button("Demo", icon=":material/science:", type="tertiary", help="Open the demo", on_click=switch_to_demo)
    if first.button("Delete", icon=":material/delete:", type="tertiary", help="Delete this project"):
        _delete(name)
    if second.button("Back up", icon=":material/save:", type="tertiary", help="Save this project to one file"):
        _back_up(name)
    if second.button("Restore", icon=":material/history:", type="tertiary", help="Open a backup as a new project"):
        _restore()
    if (free := free_bytes(Workspace().folder)) < LOW_DISK_BYTES:
        st.warning(f"The disk has {free / 1e6:,.0f} MB left. Once it is full, no label or result can be saved.")


@shown_errors()
def switch_to_demo() -> None:
    """Work on the demo's own project."""
    st.session_state[_CHOSEN] = open_demo().name


@shown_errors()
def switch_to_phantoms() -> None:
    """Work on the project of synthetic scans."""
    st.session_state[_CHOSEN] = open_phantom_demo().name


def _choose() -> None:
    st.session_state[_CHOSEN] = st.session_state[_CHOOSER] or st.session_state[_CHOSEN]


@st.dialog("New project")
def _create() -> None:
    with st.form("new_project", border=False):
        name = st.text_input("Name", max_chars=80).strip()
        if st.form_submit_button("Create", type="primary"):
            with shown_errors():
                if not name:
                    raise InputError("Give the project a name.")
                st.session_state[_CHOSEN] = Workspace().create(name).name
                st.rerun()


@st.dialog("Back up this project")
def _back_up(name: str) -> None:
    with shown_errors():
        backup_download(Workspace().by_name(name))


@st.dialog("Restore a backup")
def _restore() -> None:
    if project := backup_upload():
        st.session_state[_CHOSEN] = project.name
        st.rerun()


@st.dialog("Delete this project?")
def _delete(name: str) -> None:
    st.markdown(f"**{plain(name)}** will be erased with its cases, labels and results. This cannot be undone.")
    with st.container(horizontal=True):
        if st.button("Keep it"):
            st.rerun()
        if st.button("Delete the project", type="primary"):
            Workspace().delete(name)
            st.rerun()
