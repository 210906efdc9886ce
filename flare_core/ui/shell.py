"""What surrounds every page: the sidebar, the warm workers and the showing of faults."""

from functools import cache
from threading import Timer

import streamlit as st

from flare_core import resources
from flare_core.ui.faults import shown_errors
from flare_core.ui.projects import current_name, project_menu
from flare_core.ui.sign_in import signed_in_reader
from flare_core.ui.text import plain
from flare_core.ui.warming import await_warming, warm_browser
from flare_core.workflows.worker import ensure_worker
from flare_core.workspace import Project, Workspace
from flare_core.workspace.readings import local_user

WARM_AFTER_S = {"adapt": 1.0, "audit": 6.0}  # the first page
NOTICE = "**For research. Not a medical device.** FLARE makes no diagnosis."


def current_project() -> Project:
    """Return the project that this browser tab works on, if its reader is still signed in."""
    signed_in_reader()
    return Workspace().open(current_name())


def reader_name() -> str:
    """Return the name under which this tab's label changes are recorded."""
    return signed_in_reader() or st.session_state.get("reader", "").strip() or local_user()


def run(page: st.Page) -> None:
    """Show a page inside the shell."""
    icon = str(resources.ASSETS / "icon.svg")
    st.set_page_config(page_title=f"{page.title} · FLARE", page_icon=icon, layout="wide", initial_sidebar_state=260)
    st.logo(str(resources.ASSETS / "logo.svg"), icon_image=icon, size="large")
    with shown_errors():
        with st.sidebar:
            _sidebar()
            warm_browser()
        await_warming()
        try:
            page.run()
        finally:
            if page.url_path:  # The page without one only leads to the first.
                _warm_workers()


def _warm_workers() -> None:
    """A worker takes a core for seconds as it starts, so the first wait until the browser has drawn its page."""
    for lane in WARM_AFTER_S:
        if not _first_start(lane).is_alive():
            ensure_worker(lane)


@cache
def _first_start(lane: str) -> Timer:
    timer = Timer(WARM_AFTER_S[lane], ensure_worker, [lane])
    timer.daemon = True
    timer.start()
    return timer


def _sidebar() -> None:
    reader = signed_in_reader()
    project_menu()
    if reader:
        st.caption(f"Signed in as **{plain(reader)}**", help="Recorded with every label that you change.")
        if st.button("Sign out", icon=":material/logout:", type="tertiary"):
            st.logout()
            st.stop()
    else:
        _name_field()
    st.markdown(f":small[{NOTICE}]")


def _name_field() -> None:
    st.text_input(
        "Reader's name",
        key="reader",
        bind="query-params",
        placeholder="Your name",
        max_chars=80,
        help="Recorded with every label that you change. Without it, the computer account's name is.",
    )
