import shutil

import pandas as pd
from playwright.sync_api import expect

from flare_core.workspace import Workspace

SLOW_MS = 180_000


def look_for_scans(app):
    app.page.get_by_role("textbox", name="Site name").fill("North")
    app.main.get_by_role("button", name="Look for scans").click()
    expect(app.main).to_contain_text("Found 4 scans of 4 patients", timeout=SLOW_MS)


def test_from_a_zip_to_a_worklist_and_an_audit_by_kernel(app, phantom_export, tmp_path):
    folder, cases = phantom_export
    app.open()
    app.main.get_by_role("tab", name="CT scans").click()
    app.main.get_by_text("Upload ZIP, NIfTI or NRRD").click()
    app.settle()
    with app.page.expect_response(lambda response: "upload_file" in response.url):
        app.main.get_by_test_id("stForm").locator("input[type=file]").set_input_files(
            shutil.make_archive(tmp_path / "export", "zip", folder)
        )
    app.settle()
    look_for_scans(app)
    app.reload()
    app.main.get_by_role("button", name="Measure 4 scans").click()
    expect(app.main.get_by_test_id("stImage")).to_have_count(4, timeout=SLOW_MS)
    app.choose("Which is my site?", "North")

    outcomes = {
        "MRN": [case.patient_id for case in cases] + ["unseen"],
        "outcome": [case.label for case in cases] + ["mild"],
    }
    pd.DataFrame(outcomes).to_csv(tmp_path / "outcomes.csv", index=False)
    app.main.get_by_role("tab", name="Outcomes").click()
    app.main.locator("input[type=file]").last.set_input_files(tmp_path / "outcomes.csv")
    expect(app.main).to_contain_text("no measured scan (1): 'unseen'")
    app.press("Label 4 scans")
    assert Workspace().open("My project").sites()[0].labelled == 4

    app.go_to("Label")
    app.main.get_by_text("All cases").click()
    expect(app.main).to_contain_text(cases[0].patient_id)
    app.go_to("Results")
    expect(app.main).to_contain_text("The labels put the cut-off at")
    app.go_to("Adapt")
    app.main.get_by_role("button", name="Adapt", exact=True).click()
    expect(app.main).to_contain_text("How it was trained", timeout=SLOW_MS)
    app.page.goto(f"{app.server.url}/audit")
    expect(app.main).to_contain_text("too few labelled scans", timeout=SLOW_MS)
    app.main.get_by_text("Kernel", exact=True).click()
    expect(app.main).to_contain_text("STANDARD")


def test_a_folder_can_be_uploaded_and_discarded(app, phantom_export):
    app.open()
    app.main.get_by_role("tab", name="CT scans").click()
    app.main.get_by_role("tabpanel").get_by_text("Upload a folder").click()
    app.settle()
    app.main.get_by_test_id("stForm").locator("input[type=file]").set_input_files(phantom_export[0])
    app.page.wait_for_load_state("networkidle")
    expect(app.main.get_by_role("button", name="Look for scans")).to_be_enabled(timeout=SLOW_MS)
    look_for_scans(app)
    app.press("Discard")
    assert list(Workspace().open("My project").scans_folder.iterdir()) == []
