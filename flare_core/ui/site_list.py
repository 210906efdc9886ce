"""The project's sites: their counts, what their labels mean, their notes, and sharing or removing one."""

from functools import partial

import streamlit as st

from flare_core.ui.my_site import reveal_button
from flare_core.ui.package_preview import share_site
from flare_core.ui.state import bound, page_of
from flare_core.ui.table_plan import show_notes
from flare_core.ui.text import class_counts, counted, plain
from flare_core.workspace import Meaning, Project, Site

SITES_A_PAGE = 20
MEANINGS = {meaning: f"Labels: {meaning}" for meaning in Meaning} | {Meaning.NOT_STATED: "Labels mean… (not stated)"}


def site_list(project: Project, sites: list[Site]) -> None:
    """Show a row a site, my site first."""
    mine = project.my_site()
    ordered = sorted(sites, key=lambda site: site.name != mine)
    for site in ordered[page_of(len(sites), size=SITES_A_PAGE, key=f"sites.{project.id}.{len(sites)}")]:
        with st.container(border=True):
            _row(project, site, mine)


def _row(project: Project, site: Site, mine: str | None) -> None:
    key = f"{project.id}.{site.name}"
    role = "" if mine is None else ":green-badge[my site]" if site.name == mine else ":orange-badge[partner site]"
    counts = class_counts(site.counts, site.cases - site.labelled - site.hidden, site.hidden)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(site.name)}** {role}  \n{counted(site.cases, 'case')}: {counts}", width="stretch")
        st.selectbox(
            f"What the labels of {plain(site.name)} mean",
            list(MEANINGS),
            format_func=MEANINGS.__getitem__,
            label_visibility="collapsed",
            width=230,
            **bound(f"meaning.{key}", site.meaning, partial(project.set_meaning, site.name)),
        )
        with st.popover(f"Notes ({len(site.notes)})" if site.notes else "Notes", key=f"notes.{key}", width=115):
            st.markdown(f"From {plain(site.origin)}, added on {site.added_at.astimezone():%d %b %Y}.")
            show_notes(site.notes)
        if st.button("Share", icon=":material/ios_share:", type="tertiary", key=f"share.{key}"):
            share_site(project, site)
        if st.button("Remove", icon=":material/delete:", type="tertiary", key=f"remove.{key}"):
            _remove(project, site)
    if site.hidden and site.name != mine:
        st.warning("This is not my site, yet some of its labels are hidden. FLARE cannot learn from those.")
        reveal_button(project, site)


@st.dialog("Remove this site?")
def _remove(project: Project, site: Site) -> None:
    removal = project.removal(site.name)
    st.markdown(f"**{plain(site.name)}** and its {counted(site.cases, 'case')} will be erased from the project.")
    losses = ((removal.label_changes, "label change"), (removal.runs, "saved result"))
    if lost := " and ".join(counted(*loss) for loss in losses if loss[0]):
        st.warning(f"You will also lose {lost}, which adding the table again will not bring back.")
    with st.container(horizontal=True):
        if st.button("Keep it"):
            st.rerun()
        if st.button("Remove the site", type="primary"):
            project.remove_site(site.name, discard_history=True)
            st.rerun()
