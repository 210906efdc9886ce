"""Adding CT scans: say where they are, check what was found, measure."""

from functools import partial

import streamlit as st

from flare_core.ui.faults import shown_errors
from flare_core.ui.file_sources import ask_for_files, choose_source
from flare_core.ui.jobs import job_ending, job_progress
from flare_core.ui.scan_inventory import inventory_preview
from flare_core.ui.text import counted, plain
from flare_core.workflows.roots import permitted_path
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Job, Project


def scan_form(project: Project) -> None:
    """Ask for a site's name and its scans, and start the search."""
    busy = bool((job := project.jobs.latest("scans")) and job.active)
    key = f"scans.{project.id}.{job and job.id}"  # A new key empties the uploader, and frees its memory.
    st.caption("Chest CTs of confirmed pneumonia, as DICOM, NIfTI or NRRD. One site at a time.")
    source = choose_source("Where are the scans?", "Upload ZIP, NIfTI or NRRD")
    with st.form(key, border=False):
        path, uploads = ask_for_files(source, key="scans")
        site = st.text_input("Site name", max_chars=80, width=400, help="An earlier site's name adds the scans to it.")
        if st.form_submit_button("Look for scans", type="primary", disabled=busy):
            with shown_errors():
                path = str(permitted_path(path)) if path.strip() else ""
                intake = Intake.begin(project, site, path, uploads)
                submit(intake, "search")
                st.rerun()


def submit(intake: Intake, step: str, **arguments: str) -> None:
    """Queue a step of an intake."""
    intake.project.jobs.submit("scans", "measure", {"step": step, "site": intake.site, **arguments})


def intakes_under_way(project: Project) -> bool:
    """Show the running job, or else each intake that waits for the user. Return whether there is any."""
    job = project.jobs.latest("scans")
    if job and job.active:
        with st.container(border=True):
            st.markdown(
                f"**{plain(job.arguments.get('site', 'Synthetic phantoms'))}** :gray[· you may leave this page]"
            )
            _follow(project, job.id)
        return True
    if job and "site" not in job.arguments:
        job_ending(job, "The phantoms were not finished.")
    pending = [intake for intake in Intake.all(project) if intake.record().new_paths]
    for intake in pending:
        with st.container(border=True), shown_errors():
            _pending(intake, job if job and job.arguments.get("site") == intake.site else None)
    return bool(pending)


@st.fragment(run_every=0.5)
def _follow(project: Project, job_id: int) -> None:
    job_progress(project, job_id)


def _pending(intake: Intake, job: Job | None) -> None:
    key = f"{intake.project.id}.{intake.site}"
    st.markdown(f"**{plain(intake.site)}**")
    job_ending(job, "Stopped. The scans that were already measured will not be measured again.")
    count, match = inventory_preview(intake) if intake.inventory_file.exists() else (None, {})
    with st.container(horizontal=True):
        if count is None:
            st.button("Look for scans again", key=f"search.{key}", on_click=partial(submit, intake, "search"))
        elif count:
            st.button(
                f"Measure {counted(count, 'scan')}",
                type="primary",
                key=f"measure.{key}",
                disabled=match is None,
                on_click=partial(submit, intake, "measure", **match or {}),
            )
        st.button("Discard", key=f"discard.{key}", on_click=intake.discard)
