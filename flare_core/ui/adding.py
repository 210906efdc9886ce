"""The ways to add a site."""

import streamlit as st

from flare_core.ui.package_upload import package_upload
from flare_core.ui.pacs_search import pacs_form
from flare_core.ui.projects import switch_to_phantoms
from flare_core.ui.scan_intake import scan_form
from flare_core.ui.slice_intake import slice_form
from flare_core.ui.table_upload import table_upload, upload_key
from flare_core.workflows.images.store import SliceStore
from flare_core.workspace import Project


def adding_key(project: Project) -> str:
    """Return a key that changes whenever a table has been added or a search for scans has begun."""
    job = project.jobs.latest("scans")
    return f"{upload_key(project)}.{job and job.id}.{len(SliceStore.all(project))}"


def add_sites(project: Project) -> bool:
    """Offer tables and scans. Return whether a table has been uploaded."""
    tables, scans, pacs, slices, package = st.tabs(
        ["Feature tables", "CT scans", "PACS", "Slice images", "Site package"]
    )
    with slices:
        slice_form(project)
    with pacs:
        pacs_form(project)
    with package:
        package_upload(project)
    with scans:
        scan_form(project)
        st.button("Try it on synthetic scans", type="tertiary", icon=":material/science:", on_click=switch_to_phantoms)
    with tables:
        return table_upload(project)
