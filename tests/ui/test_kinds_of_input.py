import pytest

from flare_core.progress import silent
from flare_core.workflows.images import intake
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Workspace


@pytest.fixture
def slices(tmp_path, write_slices, tiny_encoder):
    """My site, with one broken file among its slices, and with every label hidden."""
    project, folder = Workspace().create("Slices"), write_slices(tmp_path / "mine", 6)
    (folder / "covid" / "broken.png").write_text("not a picture")
    intake.begin(project, "Mine", str(folder), encoder=tiny_encoder)
    intake.add_slices(project, {"site": "Mine", "groups": {}}, silent)
    project.set_my_site("Mine")
    project.hide_labels("Mine", 0, seed=0)
    return project


def tabs(app):
    return [tab.label for tab in app.tabs]


def test_slices_cannot_join_tables(open_page, project):
    assert tabs(open_page("cases")) == ["Feature tables", "CT scans", "PACS", "Site package"]


def test_a_project_of_slices_offers_what_fits_and_counts_unread_files(open_page, slices, text_of):
    app = open_page("cases")
    assert tabs(app) == ["Slice images", "Sheet of labels", "Site package"]
    assert "1 file of Mine could not be read" in text_of(app)


def test_no_path_gives_a_hidden_label_away_to_a_reader(open_page, slices, text_of):
    app = open_page("label")
    app.session_state["all_cases"] = True
    text = text_of(app.run())
    assert text.count("Slice ") == 7 + 1
    assert "covid/" not in text


def test_a_broken_fetch_opens_the_section(open_page, project):
    def is_open():
        (section,) = (each for each in open_page("cases").main if "Add more" in getattr(each, "label", ""))
        return section.proto.expanded

    assert not is_open()
    Intake.named(project, "North").update(to_fetch=("1.2.3",))
    assert is_open()
