"""The ways to add a site."""

from contextlib import suppress

import streamlit as st

from flare_core.errors import InputError
from flare_core.ui.package_upload import package_upload
from flare_core.ui.pacs_search import pacs_form
from flare_core.ui.projects import switch_to_phantoms
from flare_core.ui.scan_intake import scan_form
from flare_core.ui.slice_intake import slice_form
from flare_core.ui.table_upload import table_upload, upload_key
from flare_core.workflows.images.intake import encoder_in_use
from flare_core.workflows.images.store import SliceStore
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Project

TABLES, SCANS, PACS, SLICES, PACKAGE = "Feature tables", "CT scans", "PACS", "Slice images", "Site package"
LABELS = "Sheet of labels"
TABLES_ARE = "A row a case, with its id, site, label and features. Labels may also come in a sheet of their own."
LABELS_ARE = "A row a slice: its path in the column `case_id`, and its `label`."


def add_more(project: Project) -> None:
    """Offer further sites in a section that folds whenever one is on its way, and opens if a fetch broke off."""
    job, broke = project.jobs.latest("scans"), _fetch_broke(project)
    key = f"{upload_key(project)}.{job and job.id}.{broke}.{len(SliceStore.all(project))}"
    with st.expander("Add more sites, or a sheet of labels", broke, icon=":material/upload:", key=key):
        add_sites(project)


def add_sites(project: Project) -> bool:
    """Offer whatever can join the project, in a tab each. Return whether a table has been uploaded."""
    titles = _kinds(project)
    tabs = st.tabs(titles, default=PACS if PACS in titles and _fetch_broke(project) else None)
    forms = {SCANS: _scans, PACS: pacs_form, SLICES: slice_form, PACKAGE: package_upload}
    uploaded = False
    for title, tab in zip(titles, tabs, strict=True):
        with tab:
            if title in forms:
                forms[title](project)
            else:
                uploaded = table_upload(project, TABLES_ARE if title == TABLES else LABELS_ARE)
    return uploaded


def _kinds(project: Project) -> list[str]:
    """Slices share no feature with tables or scans, so a project holds the one or the others."""
    if project.sites():
        with suppress(InputError):  # The page names damaged features elsewhere.
            return [SLICES, LABELS, PACKAGE] if encoder_in_use(project) else [TABLES, SCANS, PACS, PACKAGE]
    return [TABLES, SCANS, PACS, SLICES, PACKAGE]


def _fetch_broke(project: Project) -> bool:
    job = project.jobs.latest("scans")
    return not (job and job.active) and any(intake.record().to_fetch for intake in Intake.all(project))


def _scans(project: Project) -> None:
    scan_form(project)
    st.button("Try it on synthetic scans", type="tertiary", icon=":material/science:", on_click=switch_to_phantoms)
