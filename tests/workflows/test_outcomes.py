import pandas as pd

from flare_core.progress import silent
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workflows.outcomes import Outcome
from flare_core.workspace import Workspace


def test_one_cases_prediction_is_its_row_of_the_worklist_even_after_the_sites_have_grown():
    project, cohort = Workspace().create("Study"), synthetic_cohort({"A": 20, "B": 30, "Mine": 14}, features=7)
    project.add_sites(cohort.take(~cohort.at("A") & (cohort.case_ids < "synthetic-0063")), origin="first.csv")
    project.set_my_site("Mine")
    adapt_project(project, {"seed": 0}, silent)
    outcome = Outcome.load(project, 1)
    whole = outcome.predictions(project.snapshot(), 0.3)

    project.add_sites(cohort.take(cohort.at("A")), origin="second.csv")
    project.renew_site(cohort.take(cohort.at("Mine")))
    rows = [outcome.predictions(project.snapshot(), 0.3, case_id) for case_id in cohort.case_ids[cohort.at("Mine")]]
    assert [len(row) for row in rows] == [1] * 12 + [0] * 2
    pd.testing.assert_frame_equal(pd.concat(rows[:12], ignore_index=True), whole)
