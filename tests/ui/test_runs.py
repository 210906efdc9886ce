"""The Adapt, Results and Audit pages in each state of a run. The jobs run here, in place of a worker."""

import pytest

from flare_core.evaluation.operating import operating_point
from flare_core.progress import silent
from flare_core.ui import audit_job, jobs
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.auditing import audit_run
from flare_core.workflows.outcomes import Outcome, chosen
from flare_core.workspace import Meaning, Workspace

CASES = {
    "three classes": ({"mine": 45, "partner": 45}, 3, 3, "balanced accuracy"),
    "no local label": ({"mine": 30, "partner": 30}, 2, 0, "Label about five"),
    "no source": ({"mine": 30}, 2, 5, "No source to compare"),
    "one local case": ({"mine": 1, "partner": 30}, 2, 1, "Label about five"),
}

DEFAULT_SETTINGS = {"method": "flare", "seed": 0, "device": "auto"}


@pytest.fixture(autouse=True)
def no_workers(monkeypatch, lanes):
    for module in (jobs, audit_job):
        monkeypatch.setattr(module, "ensure_worker", lanes.append)


@pytest.mark.parametrize(("sizes", "classes", "keep", "verdict"), CASES.values(), ids=CASES)
def test_every_page_shows_a_run_even_after_a_site_is_added(
    make_cohort, open_page, text_of, sizes, classes, keep, verdict
):
    project = Workspace().create("Trial")
    project.add_sites(make_cohort(sizes, classes=classes), origin="trial.csv")
    project.set_my_site("mine")
    project.hide_labels("mine", keep, seed=0)
    adapt_project(project, DEFAULT_SETTINGS, silent)
    project.add_sites(make_cohort({"later": 9}, classes=classes, seed=1), origin="later.csv")
    audit_run(project, {"run": project.runs.latest().id}, silent)

    for name, words in (("adapt", verdict), ("results", "Predicted:"), ("audit", "partner site")):
        page = open_page(name)
        text = text_of(page) + "".join(alert.value for alert in page.success)
        assert (words in text, "stale" in text, "went wrong" in text, "on its way" in text) == (
            True,
            True,
            False,
            False,
        )


@pytest.mark.parametrize("name", ["results", "audit"])
def test_without_a_run_the_page_names_the_next_step(project, open_page, text_of, name):
    project.set_my_site("Mine")
    assert "no model yet" in text_of(open_page(name))


def test_different_meanings_must_be_confirmed_before_adapting(project, open_page, find):
    project.set_my_site("Mine")
    project.set_meaning("Mine", Meaning.CT_GRADE)
    project.set_meaning("Partner", Meaning.CLINICAL_STATUS)
    assert find(open_page("adapt").button, "Adapt").disabled
    project.confirm_meanings()
    find(open_page("adapt").button, "Adapt").click().run()
    assert project.jobs.latest("adapt").arguments == DEFAULT_SETTINGS


@pytest.fixture
def chosen_only(make_cohort):
    """A project with ten labels at my site, and the truth about its cases."""
    project, cohort = Workspace().create("Trial"), make_cohort({"mine": 80, "partner": 80})
    project.add_sites(cohort.without_labels(list(range(10, 80))), origin="trial.csv")
    project.set_my_site("mine")
    return project, dict(zip(cohort.case_ids, cohort.label_names, strict=True))


def test_the_accuracy_is_unknown_until_a_spot_check_tells(chosen_only, open_page, text_of):
    project, truth = chosen_only
    adapt_project(project, DEFAULT_SETTINGS, silent)
    page = open_page("results")
    assert ("not known yet" in text_of(page), "PPV" in [metric.label for metric in page.metric]) == (True, False)

    for turn, case in enumerate(project.spot_check_order("mine", 22)):
        project.answer("mine", case, truth[case] if turn else None, who="simulated", spot_check=True)
    adapt_project(project, DEFAULT_SETTINGS | {"refresh": True}, silent)
    page = open_page("results")
    assert [w for w in ("random spot check of 21 cases", "1 skipped", "is a risk of") if w not in text_of(page)] == []
    assert "PPV" in [metric.label for metric in page.metric]
    assert project.runs.latest().settings == DEFAULT_SETTINGS


def test_an_aim_outlives_its_run_and_takes_a_new_threshold(chosen_only, open_page, find, text_of):
    project, truth = chosen_only
    adapt_project(project, DEFAULT_SETTINGS, silent)
    page = find(open_page("results").selectbox, "Operating point").select("Miss at most 1 severe case in 10").run()
    assert "29 severe, with none missed" in text_of(page)

    project.set_labels("mine", {f"case {row}": truth[f"case {row}"] for row in range(10, 40)})
    adapt_project(project, DEFAULT_SETTINGS, silent)
    run = project.runs.latest().id
    outcome = Outcome.load(project, run)
    assert chosen(project, run).threshold == operating_point(outcome.trials, outcome.card, 10).threshold

    page = find(open_page("results").selectbox, "Operating point").select("By hand").run()
    page.slider[0].set_value(0.7).run()
    assert vars(chosen(project, run)) == {"threshold": 0.7, "one_in": None}
