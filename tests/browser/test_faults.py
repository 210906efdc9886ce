from contextlib import ExitStack, closing
from dataclasses import replace

from playwright.sync_api import expect

from flare_core import resources
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workspace import Workspace

READERS, ROUNDS, SLOW_MS = "ABCDE", 2, 120_000
SERVER_ITSELF = ["-m", "streamlit", "run", "--server.headless=true", resources.APP]  # `flare app` is only its parent.


def unread_project():
    cohort = synthetic_cohort({"Mine": 60, "Partner": 60}, features=7)
    project = Workspace().create("Trial")
    project.add_sites(cohort.without_labels(cohort.at("Mine")), origin="trial.csv")
    project.set_my_site("Mine")
    return project


def test_five_browsers_label_at_once_and_a_killed_app_loses_none_of_it(app, browser, start_server):
    project, seen = unread_project(), []
    server = start_server(SERVER_ITSELF, {"FLARE_HOME": str(app.server.home)})  # The shared one plays its restart.
    first = replace(app, server=server)
    with ExitStack() as stack:
        others = [replace(first, page=stack.enter_context(closing(browser.new_context())).new_page()) for _ in "BCDE"]
        tabs = dict(zip(READERS, [first, *others], strict=True))
        for reader, tab in tabs.items():
            tab.page.goto(f"{server.url}/label?reader={reader}", wait_until="commit")
        for turn in range(ROUNDS):
            for reader, tab in tabs.items():
                shown = tab.page.locator(".st-key-present_case strong")  # The page polls, and may never settle.
                if turn:
                    expect(shown).not_to_have_text(seen[-len(tabs)][0], timeout=SLOW_MS)
                expect(tab.main.get_by_role("button", name="severe")).to_be_enabled(timeout=SLOW_MS)
                seen.append((shown.inner_text(), reader, ("mild", "severe")[turn % 2]))
            for tab in tabs.values():
                tab.page.keyboard.press("12"[turn % 2])
            for (case_id, _, label), tab in zip(seen[-len(tabs) :], tabs.values(), strict=True):
                expect(tab.main).to_contain_text(f"{case_id}: saved as {label}", timeout=SLOW_MS)
        server.process.kill()
        server.process.wait()

    stored = project.readings("Mine")[["case_id", "reader", "label"]]
    assert sorted(stored.itertuples(index=False, name=None)) == sorted(seen)
    assert stored["case_id"].is_unique
    assert "unexpected" not in server.log.read_text()
    first.page.goto(f"{app.server.url}/label?reader=A")
    expect(first.main).to_contain_text(f"{len(seen)} of 60 cases labelled", timeout=SLOW_MS)


def test_a_case_is_deleted_and_comes_back_only_with_a_backup(app, tmp_path):
    project = unread_project()
    project.jobs.submit("adapt", "adapt", {"method": "flare", "seed": 0, "device": "cpu"})
    app.page.goto(f"{app.server.url}/results")
    expect(app.main).to_contain_text("Predicted:", timeout=SLOW_MS)
    dialog = app.page.get_by_role("dialog")
    app.press("Back up")
    expect(dialog).to_contain_text("holds patient data")
    with app.page.expect_download() as download:
        dialog.get_by_text("Save the backup").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    app.page.keyboard.press("Escape")
    app.settle()

    app.page.keyboard.press("g")
    case_id = app.page.locator(".st-key-opened_case strong").inner_text()
    app.settle()
    dialog.get_by_text("Delete", exact=True).click()
    expect(app.page.get_by_text("1 saved result will go with it")).to_be_visible()
    app.press("Delete the case")
    expect(app.main).to_contain_text("There is no model yet")
    assert case_id not in project.cohort().case_ids

    app.press("Restore")
    app.upload(file)
    app.press("Restore it")
    expect(app.main).to_contain_text("Predicted:")
    assert case_id in Workspace().by_name("Trial (restored)").cohort().case_ids
