"""The PACS tab: search, pick studies, and fetch them into a site's intake."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date

import pandas as pd
import streamlit as st

from flare_core.exchange.pacs.searching import PAGE_SIZE, Page, Query, search
from flare_core.exchange.pacs.settings import Pacs
from flare_core.ui.faults import shown_errors
from flare_core.ui.jobs import job_ending
from flare_core.ui.pacs_address import pacs_address
from flare_core.ui.scan_intake import submit
from flare_core.ui.text import plain
from flare_core.workflows.pacs.handover import hand_over
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Job, Project

SEARCH = "pacs.search"
EARLIEST = date(1980, 1, 1)
HEADINGS = {"patient_id": "Patient id", "study_uid": None} | {
    name: name.title() for name in ("name", "date", "accession", "description", "images")
}


@dataclass
class Search:
    """A search, the page of it that is shown, and the studies picked on any page."""

    pacs: Pacs
    query: Query
    serial: int
    page: Page
    offset: int = 0
    picked: frozenset[str] = frozenset()

    def turn(self, pages: int) -> None:
        """Show another page."""
        offset = self.offset + pages * PAGE_SIZE
        self.page, self.offset = search(self.pacs, self.query, offset=offset, limit=PAGE_SIZE), offset


def pacs_form(project: Project) -> None:
    """Show the tab."""
    with shown_errors():
        if (reach := pacs_address("pacs")) is None:
            return
        job = project.jobs.latest("scans")
        busy = bool(job and job.active)
        for intake in () if busy else Intake.all(project):
            if intake.record().to_fetch:
                _unfinished(intake, job, reach)
        _query_form(reach)
        if found := st.session_state.get(SEARCH):
            _studies(project, found, busy=busy)


def _query_form(reach: Callable[[], Pacs]) -> None:
    with st.form("pacs.query", border=False):
        with st.container(horizontal=True):
            labels = {
                "patient_id": "Patient id",
                "name": "Name",
                "accession": "Accession",
                "description": "Description",
            }
            texts = {name: st.text_input(label, max_chars=64, autocomplete="off") for name, label in labels.items()}
            since, until = (st.date_input(label, None, EARLIEST, format="YYYY-MM-DD") for label in ("From", "To"))
        asked = st.form_submit_button("Search for CT studies", icon=":material/search:")
    if asked:
        last = st.session_state.pop(SEARCH, None)
        pacs, query = reach(), Query(since=since, until=until, **texts)
        with st.spinner("Asking the PACS"):
            page = search(pacs, query, limit=PAGE_SIZE)
        st.session_state[SEARCH] = Search(pacs, query, last.serial + 1 if last else 0, page)


def _studies(project: Project, found: Search, *, busy: bool) -> None:
    if not found.page.studies and not found.offset:
        st.info("No CT study matches.")
        return
    uids = [study.study_uid for study in found.page.studies]
    chosen = st.dataframe(
        pd.DataFrame(found.page.studies),
        hide_index=True,
        column_config=HEADINGS,
        key=f"pacs.studies.{found.serial}.{found.offset}",
        on_select="rerun",
        selection_mode="multi-row",
        selection_default={"selection": {"rows": [row for row, uid in enumerate(uids) if uid in found.picked]}},
    )
    found.picked = found.picked.difference(uids).union(uids[row] for row in chosen["selection"]["rows"])
    several = bool(found.offset or found.page.more)
    if several:
        with st.container(horizontal=True, vertical_alignment="center"):
            for label, pages, possible in (("Previous", -1, found.offset), ("Next", 1, found.page.more)):
                st.button(label, disabled=not possible, on_click=shown_errors()(found.turn), args=[pages])
            st.caption(f"Studies {found.offset + 1:,} to {found.offset + len(uids):,}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        site = st.text_input("Add to the site", max_chars=80, width=400, help="A new name, or an earlier site's.")
        picked = st.button(f"Fetch {len(found.picked):,} picked", type="primary", disabled=busy or not found.picked)
        everything = st.button("Fetch all matches" if several else f"Fetch all {len(uids):,}", disabled=busy)
    if picked or everything:
        intake = Intake.named(project, site)
        if everything and several:
            with st.spinner("Listing all matches"):
                uids = [study.study_uid for study in search(found.pacs, found.query).studies]
        _fetch(intake, found.pacs, sorted(found.picked) if picked else uids)


def _unfinished(intake: Intake, job: Job | None, reach: Callable[[], Pacs]) -> None:
    key = f"{intake.project.id}.{intake.site}"
    own = job if job and (job.arguments["step"], job.arguments.get("site")) == ("fetch", intake.site) else None
    with st.container(border=True):
        st.markdown(f"**{plain(intake.site)}** :gray[· studies still to come: {len(intake.record().to_fetch):,}]")
        job_ending(own, "Stopped. What has arrived will not be fetched again.")
        with st.container(horizontal=True):
            resume = st.button("Resume", type="primary", key=f"resume.{key}")
            st.button("Give up", key=f"give up.{key}", on_click=intake.give_up_fetch)
        if resume:
            _fetch(intake, reach(), ())


def _fetch(intake: Intake, pacs: Pacs, studies: Iterable[str]) -> None:
    intake.update(to_fetch=tuple(dict.fromkeys([*intake.record().to_fetch, *studies])))
    submit(intake, "fetch", pacs=hand_over(pacs))
    st.session_state.pop(SEARCH, None)
    st.rerun()
