"""The results of a project's cases, as it stands now."""

from functools import partial

from flare_core.errors import InputError
from flare_core.exchange.dicom.results import Results
from flare_core.tables.details import Detail, wrongly_segmented
from flare_core.workflows.outcomes import Outcome, chosen_threshold
from flare_core.workflows.pacs.cases import STALE, Calls, Cases, results_of
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.viewing import CaseScan
from flare_core.workspace import Project, Snapshot

REFUSED = "It has no measurement."


def project_cases(project: Project, site: str) -> Cases:
    """Return a site's cases. Each is judged when its turn comes, since readers go on working during a long job."""
    intake, cohort = Intake(project, site), project.snapshot().cohort
    latest: dict[object, tuple[Calls, set[str], set[str]]] = {}

    def results(case_id: str) -> Results:
        snapshot, run = project.snapshot(), project.runs.latest()
        threshold = chosen_threshold(project, run.id) if run else None
        if (state := (snapshot.fingerprint, run and run.id, threshold)) not in latest:
            cases = snapshot.cohort.take(snapshot.cohort.at(site))
            graded, wrong = cases.detail(Detail.GRADE) != "", wrongly_segmented(cases)
            latest.clear()
            latest[state] = _calls(project, snapshot, site), set(cases.case_ids[graded]), set(cases.case_ids[wrong])
        calls, measured, marked = latest[state]
        scan = CaseScan(intake, case_id)
        if case_id not in measured or not scan.file.exists():
            raise InputError(REFUSED)
        key = scan.whereabouts().measurement
        return results_of(case_id, scan.series(), intake.store, key, calls, wrong=case_id in marked)

    return {case_id: partial(results, case_id) for case_id in cohort.case_ids[cohort.at(site)]}


def _calls(project: Project, snapshot: Snapshot, site: str) -> Calls:
    run = project.runs.latest()
    if run is None or site != snapshot.my_site:
        return Calls({})
    if run.fingerprint != snapshot.fingerprint:
        return Calls({}, lacking=STALE)
    outcome = Outcome.load(project, run.id)
    table = outcome.predictions(snapshot, chosen_threshold(project, run.id) or outcome.card.threshold)
    return Calls(table.set_index("case_id").to_dict("index"), outcome.card.positive)
