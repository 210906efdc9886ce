"""A site goes from one project to another as a file, and nothing else leaves."""

import shutil

from playwright.sync_api import expect

from flare_core.ct.phantoms.export import write_phantom_export
from flare_core.progress import silent
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.jobs import measure_site, search_site
from flare_core.workspace import Meaning, Workspace
from tests.ui.planted import NAME, NUMBER, PLANTED, planted_scans
from tests.workflows.in_process import measuring_here


def test_a_site_is_previewed_saved_and_loaded_under_another_name(app, tmp_path):
    project = Workspace().create("Trial")
    project.add_sites(
        synthetic_cohort({"North": 40}, features=14), origin="a.csv", meanings={"North": Meaning.CT_GRADE}
    )
    app.open()
    app.press("Share")
    expect(app.page.get_by_role("dialog")).to_contain_text("40 cases of 40 patients: 26 mild, 14 severe")
    with app.page.expect_download() as saving:
        app.press("Save the package")
    saving.value.save_as(file := tmp_path / saving.value.suggested_filename)
    assert file.name == "north.flaresite"

    app.open()
    app.main.get_by_text("Add more sites").click()
    app.main.get_by_role("tab", name="Site package").click()
    uploader = app.page.locator("input[accept*='.flaresite']")
    uploader.set_input_files({"name": "cut.flaresite", "mimeType": "", "buffer": file.read_bytes()[:-9]})
    expect(app.main).to_contain_text("or it is damaged")
    uploader.set_input_files(file)
    expect(app.main).to_contain_text("Labels mean: CT grade")
    app.fill("Call the site", "South")
    app.press("Add 1 site")
    north, south = project.sites()
    assert (south.name, south.counts, south.meaning) == ("South", north.counts, Meaning.CT_GRADE)


def test_no_planted_identifier_reaches_a_real_servers_log(app, tmp_path):
    write_phantom_export(tmp_path / "plain", count=1, seed=0, spacing_mm=(8, 5, 5))
    planted_scans(tmp_path / "plain", tmp_path / NAME)
    project = Workspace().create(NAME)
    Intake.begin(project, "North", str(tmp_path / NAME))
    search_site(project, {"site": "North"}, silent)
    with measuring_here():
        measure_site(project, {"site": "North"}, silent)
    project.set_my_site("North")
    app.open(f"label?reader={NAME}")
    expect(app.page.locator(".viewer")).to_have_attribute("data-state", "ready")
    expect(app.page.locator(".viewer")).to_contain_text(NUMBER)
    app.main.get_by_role("button", name="mild").click()
    expect(app.main).to_contain_text("saved as mild")
    shutil.rmtree(tmp_path / NAME)
    app.open("cases")
    expect(app.main).to_contain_text("are no longer in")
    assert not PLANTED.search(app.server.log.read_bytes())
