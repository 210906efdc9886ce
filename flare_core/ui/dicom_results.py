"""Results as DICOM SEG and SR, to download or to send to the PACS: one case's, or a whole site's."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import streamlit as st

from flare_core.ct.volumes import is_volume
from flare_core.ui.faults import shown_errors
from flare_core.ui.jobs import job_ending, job_progress
from flare_core.ui.pacs_address import pacs_address
from flare_core.ui.runs import RunView
from flare_core.ui.scan_intake import submit
from flare_core.ui.text import plain
from flare_core.workflows.pacs.delivering import Delivery, save, send
from flare_core.workflows.pacs.handover import hand_over
from flare_core.workflows.pacs.of_project import project_cases
from flare_core.workflows.pacs.outbox import Outbox
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.viewing import CaseScan
from flare_core.workspace import Project, Snapshot

WHAT = "Masks (SEG) and a report (SR), marked for research. They name the patient."
STALE = "The model is stale, so reports would go out without a prediction. Adapt again first."
ICON, SEND, PACK = ":material/radiology:", "Send to PACS", "Make a ZIP"
PANEL_PX = 420


def case_dicom_results(project: Project, snapshot: Snapshot, view: RunView | None, row: int) -> None:
    """Offer one case's results, if its scan came as DICOM."""
    site, case_id = snapshot.cohort.sites[row], snapshot.cohort.case_ids[row]
    if not CaseScan(Intake(project, site), case_id).is_dicom:
        return
    with st.popover("DICOM", icon=ICON), st.container(width=PANEL_PX), shown_errors():
        st.caption(WHAT)
        if view and view.stale and site == snapshot.my_site:
            st.warning(STALE)
        reach = pacs_address("case dicom")
        with st.container(horizontal=True):
            sending, packing = st.button(SEND, disabled=not reach), st.button(PACK)
        if not (sending or packing):
            return
        cases, content = {case_id: project_cases(project, site)[case_id]}, io.BytesIO()
        with st.spinner("Making the results"), ZipFile(content, "w", ZIP_DEFLATED) as archive:
            delivery = send(reach(), cases) if reach and sending else save(archive.writestr, cases)
        if delivery.held_back:
            st.error(plain(f"Held back. {delivery.held_back[case_id]}"))
        elif sending:
            st.success(f"{delivery.done[case_id].capitalize()}. {delivery.unpredicted.get(case_id, '')}")
        else:
            st.download_button("Download", content, f"{case_id}.zip", on_click="ignore", type="primary")


def site_dicom_results(project: Project, site: str, view: RunView | None) -> None:
    """Offer the results of a whole site, if any of its scans came as DICOM."""
    intake, stale = Intake(project, site), bool(view and view.stale)
    if all(is_volume(row["first_file"]) for row in intake.record().scans):
        return
    job = project.jobs.latest("scans")
    own = job if job and job.arguments["step"] == "deliver" else None
    with st.popover("DICOM", icon=ICON), st.container(width=PANEL_PX), shown_errors():
        st.caption(f"For each scan: {WHAT[0].lower()}{WHAT[1:]}")
        if stale:
            st.warning(STALE)
        reach, blocked = pacs_address("site dicom"), stale or bool(job and job.active)
        with st.container(horizontal=True):
            sending, packing = (
                st.button(SEND, "send site", disabled=blocked or not reach),
                st.button(PACK, "pack site", disabled=blocked),
            )
        if sending or packing:
            submit(intake, "deliver", **{"pacs": hand_over(reach())} if reach and sending else {})
            st.rerun()
        if own and own.active:
            _follow(project, own.id)
            return
        job_ending(own, "Stopped. Sending again makes no duplicates.")
        outbox = Outbox(project, site)
        if delivery := outbox.receipt():
            if delivery.done and outbox.archive.exists():
                st.download_button(
                    "Download", outbox.archive.read_bytes, "results.zip", on_click="ignore", type="primary"
                )
            _receipt(delivery, intake)


@st.fragment(run_every=0.5)
def _follow(project: Project, job_id: int) -> None:
    job_progress(project, job_id)


def _receipt(delivery: Delivery, intake: Intake) -> None:
    (st.warning if delivery.held_back else st.success)(str(delivery))
    if reasons := delivery.held_back | delivery.unpredicted:
        names = intake.record().names
        rows = [(names.get(case_id, case_id), reason) for case_id, reason in reasons.items()]
        st.dataframe(pd.DataFrame(rows, columns=["Case", "Why"]), hide_index=True)
