from dataclasses import replace

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from flare_core.ui.text import WORD_JOINER
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workspace import Workspace

MARKUP = [
    "**bold** _it_ `code` ~~gone~~",
    ":smile: :material/home: :streamlit: :red[red]",
    "$x^2$ <b>tag</b> &amp; a -> b \\",
    "![i](http://127.0.0.1/i) [a](b) http://127.0.0.1/x",
    "www.site.invalid me@site.invalid",
    "# 1. > - heading",
]


def project_with_hidden_labels(cohort):
    project = Workspace().create("Trial")
    project.add_sites(cohort, origin="trial.csv")
    project.set_my_site(cohort.sites[0])
    project.hide_labels(cohort.sites[0], 0, seed=0)
    return project


def test_from_a_table_to_the_adapt_page(app, tmp_path):
    cohort = synthetic_cohort({"North": 80, "South": 60}, features=21)
    frame = pd.DataFrame(cohort.features, columns=cohort.feature_names)
    frame.assign(case_id=cohort.case_ids, site=cohort.sites, label=cohort.label_names).to_csv(tmp_path / "t.csv")
    app.open()
    app.upload(tmp_path / "t.csv")
    app.press("Add 2 sites")
    app.choose("Which is my site?", "South")
    app.press("Hide the others")
    expect(app.main).to_contain_text("60 cases: 5 mild, 5 severe, 50 hidden")
    app.press("Go to Adapt")
    expect(app.page).to_have_url(f"{app.server.url}/adapt?project=My+project")


def test_quick_labels_and_the_reader_survive_a_reload(app):
    project = project_with_hidden_labels(synthetic_cohort({"Mine": 40}, features=7))
    app.open("label")
    app.fill("Reader's name", "Reader 2")
    app.main.get_by_text("All cases").click()
    for row, name in enumerate(["severe", "mild", "severe", "mild", "mild"]):
        app.main.locator(".st-key-all_cases").get_by_role("button", name=name).nth(row).click()
    expect(app.main).to_contain_text("To learn from: 3 mild, 2 severe")
    app.reload()
    expect(app.main).to_contain_text("To learn from: 3 mild, 2 severe")
    app.main.get_by_text("All cases").click()
    app.main.get_by_role("button", name="Clear").first.click()
    expect(app.main).to_contain_text("4 of 40 cases labelled")
    assert project.cohort().label_names[:6].tolist() == [None, "mild", "severe", "mild", "mild", None]
    assert set(project.history()["who"].tail(6)) == {"Reader 2"}


def test_users_text_stays_text(app):
    cohort = synthetic_cohort(dict.fromkeys(MARKUP, len(MARKUP)), features=7)
    ids = np.array(MARKUP * len(MARKUP), dtype=object)
    project_with_hidden_labels(replace(cohort, case_ids=ids, patients=ids))
    for page in ("cases", "label"):
        app.open(page)
        if page == "label":
            app.main.get_by_text("All cases").click()
            expect(app.main).to_contain_text("Each click is saved")
            app.settle()
        shown = app.main.inner_text().replace(WORD_JOINER, "")
        assert [text for text in MARKUP if text not in shown] == []
        marked_up = app.main.get_by_test_id("stMarkdownContainer").locator("a, img, code, .katex")
        expect(marked_up.filter(has_not_text="flare pack")).to_have_count(0)


def test_removing_and_deleting_ask_first(app):
    project = project_with_hidden_labels(synthetic_cohort({"Mine": 20}, features=7))
    project.set_labels("Mine", {"synthetic-0001": "mild"})
    app.open("cases")
    app.press("Remove")
    expect(app.page.get_by_role("dialog")).to_contain_text("lose 1 label change")
    assert project.sites()
    app.press("Remove the site")
    expect(app.main).to_contain_text("Open the demo")

    app.press("New")
    app.page.get_by_role("dialog").get_by_label("Name").fill("Spring")
    app.press("Create")
    expect(app.page.get_by_role("dialog")).to_have_count(0)
    app.press("Delete")
    assert Workspace().names() == ["Spring", "Trial"]
    app.press("Delete the project")
    assert Workspace().names() == ["Trial"]
