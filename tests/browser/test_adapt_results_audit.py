import pandas as pd
import pytest
from playwright.sync_api import expect

import flare_core
from flare_core.workflows.demo import MY_SITE, open_demo
from flare_core.workflows.outcomes import Outcome

SLOW_MS = 120_000


@pytest.fixture
def demo(app):
    project = open_demo()
    app.open("adapt")
    return project


def adapt(app):
    app.main.get_by_role("button", name="Adapt", exact=True).click()
    expect(app.main).to_contain_text("How it was trained", timeout=SLOW_MS)


def choose_method(app, title):
    app.press("Expert settings")
    app.page.get_by_role("combobox", name="Method").fill(title)
    app.page.get_by_role("option", name=title, exact=True).click()
    app.main.get_by_role("heading", name="Adapt").click()
    app.settle()


def download(app, label, path):
    with app.page.expect_download() as started:
        app.press(label)
    started.value.save_as(path)
    return path


def test_from_adapt_to_a_saved_model_and_stale_results(app, demo, tmp_path, write_table):
    adapt(app)
    for words in ("The source helped", "My labels only", "Scored on 290 cases", "on the CPU", "Synthetic partner B"):
        expect(app.main).to_contain_text(words)

    app.go_to("Results")
    expect(app.main).to_contain_text("Confusion matrix")
    before = pd.read_csv(download(app, "Predictions (CSV)", tmp_path / "before.csv"))
    app.choose("Operating point", "By hand")
    app.main.get_by_role("slider").press("PageDown")
    app.settle()
    app.reload()
    expect(app.main).to_contain_text("flatters")
    after = pd.read_csv(download(app, "Predictions (CSV)", tmp_path / "after.csv"))
    assert (after["prediction"] == "severe").sum() > (before["prediction"] == "severe").sum()
    model = flare_core.load_model(download(app, "Model", tmp_path / "m.flare"))
    pd.testing.assert_frame_equal(model.predict(demo.cohort()).iloc[:, :4], after.iloc[:, :4])

    app.main.get_by_text("Predict new cases").click()
    app.upload(write_table(demo.cohort().take([0]), tmp_path / "new.csv"))
    expect(app.main).to_contain_text(f"Predicted: 1 {after['prediction'][0]}.", timeout=SLOW_MS)

    demo.set_labels(MY_SITE, {after["case_id"][after["known_label"].isna()].iloc[0]: "mild"})
    app.reload()
    expect(app.main).to_contain_text("These results are stale")


def test_a_cell_of_the_confusion_matrix_opens_its_cases(app, demo):
    adapt(app)
    app.go_to("Results")
    outcome = Outcome.load(demo, demo.runs.latest().id)
    trial = outcome.trials.accuracy
    missed = demo.cohort().case_ids[trial.rows[(trial.truth == 1) & ~trial.right(outcome.card)]]
    for _ in range(2):
        app.main.locator(".scatterlayer").first.locator(".point").nth(2).click(force=True)
        expect(app.page.get_by_role("dialog")).to_contain_text(missed[0])
        app.page.keyboard.press("Escape")
        app.settle()
    app.main.get_by_text("Spot-check random cases").click()
    expect(app.main).to_contain_text("Drawn at random")


def test_a_training_survives_a_reload_and_can_be_cancelled(app, demo):
    choose_method(app, "FLARE (as published)")
    app.main.get_by_role("button", name="Adapt", exact=True).click()
    expect(app.main).to_contain_text("Reconstruction", timeout=SLOW_MS)
    app.page.reload()
    app.main.get_by_role("button", name="Cancel").click()
    expect(app.main).to_contain_text("was cancelled")
    assert demo.runs.all() == []


def test_the_audit_draws_every_picture(app, demo):
    adapt(app)
    app.page.get_by_test_id("stSidebarNav").get_by_text("Audit").click()
    for words in ("On this map", "In 290 held-out cases", "Within severe", "differs markedly"):
        expect(app.main).to_contain_text(words, timeout=SLOW_MS)
    expect(app.main).not_to_contain_text("Drawing", timeout=SLOW_MS)
    for method in ("UMAP", "t-SNE"):
        app.main.get_by_text(method, exact=True).click()
        expect(app.main).to_contain_text(f"Adapted · {method}")
    expect(app.main.locator(".legend").get_by_role("button", name="severe prototype")).to_have_count(3)


@pytest.mark.parametrize(
    ("title", "origin"), [("KNN", "KNN uses no partner site"), ("DANN", "DANN uses none of my labels")]
)
def test_another_family_of_method_is_described_truthfully_on_every_page(app, demo, title, origin):
    choose_method(app, title)
    adapt(app)
    expect(app.main).to_contain_text(origin)
    expect(app.main).not_to_contain_text("Adapted")
    app.go_to("Results")
    expect(app.main).to_contain_text("labels only.")
    expect(app.main).to_contain_text("Confusion matrix")
