"""Marking my site, and hiding its labels to try the tool."""

import streamlit as st

from flare_core.ui.faults import shown_errors
from flare_core.ui.state import bound
from flare_core.ui.steps import PageName, page_file
from flare_core.ui.text import class_counts, counted
from flare_core.workflows.labelling import STARTING_LABELS, still_wanted
from flare_core.workspace import Project, Site


def my_site_panel(project: Project, sites: list[Site]) -> None:
    """Ask which site is the user's, then lead on to the next page."""
    by_name, name = {site.name: site for site in sites}, project.my_site()
    left, middle, right = st.columns([3, 5.5, 2], gap="medium")
    left.selectbox(
        "Which is my site?",
        list(by_name),
        index=None if name is None else 0,
        placeholder="Choose your own hospital",
        help="FLARE predicts for my site (the target domain), and learns from all the others (the source domains).",
        **bound(f"my_site.{project.id}", name, project.set_my_site),
    )
    if name is None:
        if len(sites) == 1:
            middle.markdown("If this site is a partner's, add your own above.")
        return
    mine = by_name[name]
    with middle:
        _hiding(project, mine)
    with right:
        needs_labels = still_wanted(mine.counts) and not mine.hidden
        first: PageName = "label" if needs_labels else "adapt"
        second: PageName = "adapt" if needs_labels else "label"
        if st.button(f"Go to {first.title()}", type="primary", icon=":material/arrow_forward:", width="stretch"):
            st.switch_page(page_file(first))
        st.page_link(page_file(second), label="or adapt now" if needs_labels else "or edit the labels", width="stretch")


def reveal_button(project: Project, site: Site) -> None:
    """Offer to show a site's hidden labels again."""
    reveal = shown_errors()(project.reveal)
    key = f"reveal.{project.id}.{site.name}"
    st.button("Reveal the hidden labels", icon=":material/visibility:", key=key, on_click=reveal, args=(site.name,))


def _hiding(project: Project, site: Site) -> None:
    if site.hidden:
        visible = class_counts(site.counts) or "no label"
        st.markdown(
            f"**{counted(site.hidden, 'label')} hidden.** FLARE learns from {visible} at my site, "
            "and is scored on the hidden ones."
        )
        reveal_button(project, site)
    elif max(site.counts.values()) > STARTING_LABELS:
        st.markdown("**Trying FLARE out?** Hide most of these labels, to be scored on them.")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            keep = st.number_input("Labels to keep of each class", 0, value=STARTING_LABELS, width=190)
            if st.button("Hide the others", icon=":material/visibility_off:"):
                with shown_errors():
                    project.hide_labels(site.name, keep, seed=0)
                    st.rerun()
    elif still_wanted(site.counts):
        st.markdown(f"About {STARTING_LABELS} labels of each class at my site are enough to start.")
