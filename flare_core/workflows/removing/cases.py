"""Deleting a case. Its files go before its rows, so after a kill it is still listed, and can be deleted again."""

from flare_core.errors import InputError
from flare_core.workflows.images.store import forget_case
from flare_core.workflows.removing.scans import forget_scan
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Project


def remove_case(project: Project, site: str, case_id: str) -> None:
    """Erase a case and all that came from it. The user's own files stay. With its last case goes the site."""
    cohort = project.cohort()
    case_ids = cohort.case_ids[cohort.at(site)]
    if case_id not in case_ids:
        raise InputError("The case has been deleted already.")
    intake, job = Intake(project, site), project.jobs.latest("scans")
    record = intake.record()
    if record.new_paths or record.to_fetch or (job and job.active):
        raise InputError("Scans are being added or sent. Finish or discard that first.")
    if len(case_ids) == 1:
        project.remove_site(site, discard_history=True)
        return
    if record.scans:
        forget_scan(intake, case_id)
    forget_case(project, site, case_id)
    project.remove_case_rows(site, case_id, keep_out=bool(record.scans))
