import pytest
from playwright.sync_api import expect

from flare_core.workflows.demo import synthetic_cohort
from flare_core.workspace import Workspace

SLOW_MS = 90_000


@pytest.fixture
def project(app):
    cohort = synthetic_cohort({"Mine": 60, "Partner": 120}, features=14)
    project = Workspace().create("Trial")
    project.add_sites(cohort.without_labels(cohort.at("Mine")), origin="trial.csv")
    project.set_my_site("Mine")
    return project


def shown(tab, where="present_case"):
    return tab.page.locator(f".st-key-{where} strong").inner_text()


def answer(tab, key, words="saved"):
    """Press a key, wait until it has counted, and return the case that it was for."""
    case_id = shown(tab)
    tab.page.keyboard.press(key)
    expect(tab.main.locator(".st-key-last_answer")).to_contain_text(f"{case_id}: {words}")
    tab.settle()
    return case_id


def test_from_no_label_to_a_model_and_its_reasons_by_keyboard(app, project):
    app.open("label")
    keyboard = app.page.keyboard
    expect(app.main).not_to_contain_text("The model said")
    keyboard.press("n")
    keyboard.type("1 or 2? Unsure")
    keyboard.press("Enter")
    app.settle()
    first, skipped = answer(app, "2"), answer(app, "s", "skipped")
    keyboard.press("u")
    expect(app.main.locator(".st-key-present_case")).to_contain_text(skipped)
    app.settle()
    answer(app, "1")
    given = [(each.case_id, each.label, each.note) for each in project.answers("Mine")]
    assert given == [(first, "severe", "1 or 2? Unsure"), (skipped, "mild", "")]

    expect(app.main).to_contain_text("up to date", timeout=SLOW_MS)
    answer(app, "1", "saved as mild. The model said")
    keyboard.press("m")
    expect(app.main).to_contain_text("Drawn at random")
    app.settle()
    drawn = answer(app, "2", "saved as severe. The model's opinion stays hidden")
    assert project.cohort().case_ids[project.snapshot().spot_check].tolist() == [drawn]

    keyboard.press("g")
    expect(app.main).to_contain_text("Predicted:")
    expect(app.main).not_to_contain_text("stale", timeout=SLOW_MS)
    app.settle()
    keyboard.press("g")
    expect(app.page.get_by_role("dialog")).to_contain_text("Why")
    app.settle()
    keyboard.press("n")
    expect(app.page.get_by_role("dialog")).to_contain_text("2 of 60")
    app.settle()
    keyboard.press("q")
    expect(app.page.get_by_role("dialog")).to_contain_text("Queued for labelling")
    assert project.queued("Mine") == [shown(app, "opened_case")]


def test_a_held_key_labels_one_case_and_the_number_pad_works(app, project):
    app.open("label")
    for _ in range(4):  # Each further `down` is a repeat.
        app.page.keyboard.down("1")
        app.settle()
    app.page.keyboard.up("1")
    assert len(project.answers("Mine")) == 1
    app.page.dispatch_event("body", "keydown", {"key": "2", "code": "Numpad2", "bubbles": True})
    expect(app.main).to_contain_text("1 mild, 1 severe")


def test_two_readers_get_different_cases_and_see_where_they_differ(app, new_tab, project):
    app.open("label?reader=A")
    other = new_tab(app.server)
    other.open("label?reader=B")
    first = answer(app, "1")
    assert answer(other, "2") != first
    other.open("label?reader=B&mode=Second+reading")
    assert answer(other, "2", "saved as severe") == first
    other.main.get_by_text("Agreement").click()
    expect(other.main).to_contain_text("agree on 0 of 1 case")
    expect(other.main).to_contain_text("1 disagreement")


def test_a_reload_stays_in_its_project_while_another_tab_works_on_another(app, new_tab, project):
    app.open()
    app.go_to("Label")
    other = new_tab(app.server)
    other.open()
    other.press("Demo")
    app.reload()
    expect(app.main.locator(".st-key-present_case")).to_contain_text("Mine")


def test_a_click_opens_a_case_and_a_lasso_queues_my_sites_cases(app, project):
    project.jobs.submit("adapt", "adapt", {"method": "flare", "seed": 0, "device": "cpu"})
    app.page.goto(f"{app.server.url}/results")
    expect(app.main).to_contain_text("Predicted:", timeout=SLOW_MS)
    for _ in range(2):
        app.settle()
        app.main.get_by_test_id("stDataFrame").first.click(position={"x": 40, "y": 3.5 * 35})
        expect(app.page.get_by_role("dialog")).to_contain_text("3 of 60")
        app.page.keyboard.press("Escape")
        expect(app.page.get_by_role("dialog")).to_have_count(0)

    app.go_to("Audit")
    app.main.get_by_text("PCA", exact=True).first.click()
    expect(app.main).not_to_contain_text("on its way", timeout=SLOW_MS)
    app.settle()
    points = app.main.locator(".map .points").first
    points.scroll_into_view_if_needed()
    box = points.bounding_box()
    for down in range(12, int(box["height"]), 6):  # The leftmost case lies on this line.
        app.page.mouse.move(box["x"] + 12, box["y"] + down)
        if "," in (tip := app.main.locator(".map .tip").first.inner_text()):
            break
    app.page.mouse.click(box["x"] + 12, box["y"] + down)
    expect(app.page.get_by_role("dialog")).to_contain_text(tip.splitlines()[0])
    app.page.keyboard.press("Escape")
    expect(app.page.get_by_role("dialog")).to_have_count(0)
    app.settle()
    box = points.bounding_box()
    corners = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x in (0.01, 0.99) for y in (0.01, 0.99)]
    app.page.mouse.move(*corners[0])
    app.page.mouse.down()
    for index in (1, 3, 2, 0):
        app.page.mouse.move(*corners[index], steps=5)
    app.page.mouse.up()
    app.main.get_by_text("Label the 60 queued cases").click()
    expect(app.main.locator(".st-key-present_case")).to_contain_text(project.queued("Mine")[0])
