import pytest

from flare_core.ui import projects, shell, site_list
from flare_core.workflows.demo import DEMO_PROJECT
from flare_core.workspace import Workspace


def test_a_first_start_needs_no_set_up(open_page, lanes, text_of, monkeypatch):
    monkeypatch.setattr(shell, "WARM_AFTER_S", dict.fromkeys(shell.WARM_AFTER_S, 0))
    shell._first_start.cache_clear()
    app = open_page("cases")
    for lane in shell.WARM_AFTER_S:
        shell._first_start(lane).join()
    assert Workspace().names() == [projects.FIRST_PROJECT]
    assert set(lanes) == {"adapt", "audit"}
    assert text_of(app).count("Not a medical device") == 1
    assert not app.error


def test_the_demo_opens_in_its_own_project(open_page, find, project):
    app = open_page("cases")
    find(app.sidebar.button, "Demo").click().run()
    assert find(app.selectbox, "Project").value == DEMO_PROJECT
    assert [site.name for site in project.sites()] == ["Mine", "Partner"]


def test_a_tab_keeps_its_project_when_another_tab_opens_one(open_page, find, project):
    app = open_page("cases")
    Workspace().create("Other")
    assert find(app.run().selectbox, "Project").value == "Trial"


def test_a_damaged_project_can_be_left(open_page, find, project, text_of):
    Workspace().create("Broken").database.path.write_bytes(b"not a database" * 100)
    app = open_page("cases")
    assert "Broken" in app.error[0].value
    find(app.selectbox, "Project").select("Trial").run()
    assert not app.error
    assert "Partner" in text_of(app)


def test_an_unexpected_error_is_named_by_type_alone(open_page, project, monkeypatch, caplog, text_of):
    def fail(*_):
        raise KeyError("patient-4711")

    monkeypatch.setattr(site_list, "site_list", fail)
    app = open_page("cases")
    assert not app.exception
    for output in (text_of(app), caplog.text):
        assert "KeyError" in output
        assert "4711" not in output


@pytest.mark.parametrize(("has_sites", "words"), [(False, "no cases yet"), (True, "Mark one of the sites")])
def test_an_empty_state_names_the_next_step(open_page, request, has_sites, words):
    if has_sites:
        request.getfixturevalue("project")
    app = open_page("label")
    assert words in app.info[0].value
    assert not app.main.button
