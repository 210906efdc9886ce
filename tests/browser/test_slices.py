from playwright.sync_api import expect

from flare_core.workspace import Workspace

LOADED = "image => image.decode().then(() => image.naturalWidth)"


def test_a_reader_adds_slices_labels_them_and_sees_a_heat_map(app, tmp_path, write_slices, tiny_encoder):
    page, mine = app.page, write_slices(tmp_path / "mine", 12, seed=1)
    (mine / "labels.csv").write_text("file,patient\n" + "".join(f"{n:03},P{n % 4}\n" for n in range(12)))
    app.open("cases")
    for site, folder in (("Partner", write_slices(tmp_path / "partner", 12)), ("Mine", mine)):
        if site == "Mine":
            page.get_by_text("Add more sites").click()
        page.get_by_role("tab", name="Slice images").click()
        page.get_by_label("Path of a folder or ZIP of slices", exact=True).fill(str(folder))
        page.get_by_role("textbox", name="Site name").fill(site)
        if site == "Partner":
            page.get_by_role("combobox", name="Encoder").fill(tiny_encoder)
            page.get_by_role("option").last.click()
        app.press("Look for slices")
        page.get_by_role("button", name="Add 12 slices").click()
        expect(app.main.get_by_text("12 cases")).to_have_count(1 + (site == "Mine"), timeout=90_000)
    Workspace().open(Workspace().names()[0]).set_my_site("Mine")

    app.go_to("Label")
    assert page.get_by_alt_text("CT slice").evaluate(LOADED) == 128
    page.keyboard.press("1")
    expect(app.main.get_by_text("saved as")).to_be_visible()
    page.get_by_test_id("stSidebarNav").get_by_text("Results").click()
    expect(app.main.get_by_text("Patients (CSV)")).to_be_visible(timeout=90_000)
    app.settle()
    page.keyboard.press("g")
    expect(page.get_by_role("dialog").get_by_text("What drove the prediction")).to_be_visible(timeout=90_000)
    assert page.get_by_role("dialog").get_by_test_id("stImage").locator("img").evaluate(LOADED) > 300
