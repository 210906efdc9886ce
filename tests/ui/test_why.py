"""The reasons, the similar cases, the course and the feature card, each on a real project."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from flare_core.progress import silent
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.outcomes import Choice, Outcome, choose
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Workspace

SCRIPT = """
import streamlit as st
from flare_core.ui.feature_card import feature_card
from flare_core.ui.runs import latest_run
from flare_core.ui.why import involvement_over_time, similar_cases, why_this_case
from flare_core.workspace import Workspace

project = Workspace().open("Trial")
snapshot = project.snapshot()
view = latest_run(project, snapshot)
"""
DEFAULTS = {"method": "flare", "seed": 0, "device": "cpu"}
MARKUP = "**[x](y)** :red[z]"


def show(call):
    app = AppTest.from_string(SCRIPT + call, default_timeout=60).run()
    assert not app.exception
    return app


def figures(app):
    return [json.loads(chart.proto.spec) for chart in app.get("plotly_chart")]


@pytest.fixture
def cohort(make_cohort):
    """Severe cases (odd rows) are 40-59% involved, and mild ones 0-9%. Rows 1, 3, 5 and 7 are one patient."""
    cohort = make_cohort({"mine": 40, "partner": 60}, features=4)
    cohort.features[:, 3] = np.where(cohort.labels, 40 + np.arange(100) % 20, np.arange(100) % 10)
    cohort.features[39] = np.nan
    patients = np.where(np.isin(np.arange(100), [1, 3, 5, 7]), "returning", cohort.patients).astype(object)
    return replace(cohort, feature_names=("a", "b", "c", "volume_lesion_percent"), patients=patients)


def create(cohort, *, adapt=True, keep=None):
    project = Workspace().create("Trial")
    project.add_sites(cohort, origin="trial.csv")
    project.set_my_site("mine")
    if keep is not None:
        project.hide_labels("mine", keep, seed=0)
    if adapt:
        adapt_project(project, DEFAULTS, silent)
    return project


def test_reasons_are_in_words_and_units_and_follow_the_threshold(cohort, text_of):
    project = create(cohort)
    text = text_of(show("why_this_case(view, 17)"))
    assert "Why severe and not mild" in text
    assert "**57%** of the lung involved" in text
    assert "High for my site. Partner site: severe 45\N{EN DASH}55%; mild 2\N{EN DASH}6%.]" in text
    assert "no reasons" in text_of(show("why_this_case(view, 39)"))
    assert "from a partner site" in text_of(show("why_this_case(view, 40)"))
    choose(project, project.runs.latest().id, Choice(1e-9))
    assert "lean towards mild, but not enough" in text_of(show("why_this_case(view, 0)"))


def test_users_names_stay_text(cohort, text_of):
    names, ids = ("a", "b", "c", MARKUP), cohort.case_ids + MARKUP
    create(replace(cohort, feature_names=names, case_ids=ids))
    for call in ("why_this_case(view, 17)", "similar_cases(view, 17, print)"):
        page = show(call)
        assert MARKUP in text_of(page)
        assert not any("[x]" in each.value for each in page.markdown)


def test_without_a_partner_the_ranges_are_those_of_my_labels(cohort, text_of):
    create(cohort.take(cohort.at("mine")))
    assert "My labels: severe" in text_of(show("why_this_case(view, 17)"))


def test_similar_cases_are_the_nearest_other_patients_whose_labels_show(cohort):
    project = create(cohort)
    latents = Outcome.load(project, project.runs.latest().id).latents
    project.hide_labels("mine", 8, seed=0)
    shown = np.flatnonzero(project.snapshot().visible.labelled)
    project.add_sites(
        replace(cohort.take(np.arange(9)), sites=np.full(9, "added first", dtype=object)), origin="new.csv"
    )
    nearest = sorted(set(shown) - {1, 3, 5, 7, 39}, key=lambda row: np.linalg.norm(latents[row] - latents[1]))
    expected = [*[row for row in nearest if row < 40][:3], *[row for row in nearest if row >= 40][:3]]

    app = show("similar_cases(view, 1, st.session_state.setdefault('opened', []).append)")
    for index in range(len(app.button)):
        app.button[index].click().run()
    assert app.session_state["opened"] == expected


def test_a_patients_scans_are_drawn_by_date_without_the_undated_or_wrongly_segmented(cohort, text_of):
    project = create(cohort, adapt=False)
    assert not show("involvement_over_time(project, snapshot.cohort, 1)").main.children
    dates = {1: "2020-03-11", 3: "", 5: "2020-03-01", 7: "2020-04-01"}
    Intake(project, "mine").update(scans=tuple({"case_id": f"case {row}", "date": date} for row, date in dates.items()))
    project.set_wrong_masks("mine", "case 7", True)
    app = show("involvement_over_time(project, snapshot.cohort, 1)")
    assert "over 10 days:** from 45% to 41%." in text_of(app)
    assert "2 scans" in text_of(app)
    assert not show("involvement_over_time(project, snapshot.cohort, 0)").main.children


def test_the_card_is_the_same_whatever_is_known_of_the_case(cohort, text_of):
    project = create(cohort, adapt=False, keep=0)
    before = show("feature_card(snapshot, 17)")
    project.answer("mine", "case 17", "mild", who="simulated")
    adapt_project(project, DEFAULTS, silent)
    after = show("st.cache_resource.clear(); feature_card(snapshot, 17)")
    drawn = [app.get("html")[0].proto.body for app in (before, after)]
    assert drawn[0].partition("<b>")[2].startswith("57%</b>")
    assert (drawn[0], text_of(before)) == (drawn[1], text_of(after))
    assert "no value" in text_of(show("feature_card(snapshot, 39)"))


def test_the_card_needs_no_labels_at_all(cohort, text_of):
    create(replace(cohort.without_labels(np.arange(100)), classes=(), positive=None), adapt=False)
    assert "no labels at other sites" in text_of(show("feature_card(snapshot, 0)"))


def test_giving_reasons_loads_no_pytorch(cohort):
    create(cohort)
    calls = "why_this_case(view, 0); similar_cases(view, 0, print); feature_card(snapshot, 0)"
    subprocess.run([sys.executable, "-c", f"{SCRIPT}{calls}; import sys; sys.exit('torch' in sys.modules)"], check=True)
