"""The way from one page to the next."""

from pathlib import Path
from typing import Literal

import streamlit as st

from flare_core import resources
from flare_core.ui.shell import current_project
from flare_core.workspace import Snapshot

PageName = Literal["cases", "label", "adapt", "results", "audit", "compare"]


def page_file(page: PageName) -> Path:
    """Return a page as `st.page_link` and `st.switch_page` take it."""
    return resources.PAGES / f"{page}.py"


def link_to(page: PageName, label: str | None = None) -> None:
    """Show a link to a page."""
    st.page_link(page_file(page), label=label or f"Go to {page.title()}", icon=":material/arrow_forward:")


def next_step(message: str, page: PageName) -> None:
    """Say what is missing, and link to the page that supplies it. `message` is Markdown. The script goes on."""
    st.info(message)
    link_to(page)


def snapshot_with_my_site() -> Snapshot:
    """Return the project's data, whose `my_site` is set; or name the step that is missing and stop the page."""
    project = current_project()
    if not project.sites():
        next_step("This project has no cases yet. Add some, or open the demo.", "cases")
        st.stop()
    snapshot = project.snapshot()
    if snapshot.my_site is None:
        next_step("Mark one of the sites as **my site** first.", "cases")
        st.stop()
    return snapshot
