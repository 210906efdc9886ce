"""Shared servers, each started here. They listen on every interface, and are called through loopback alone."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from flare_core import resources
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workspace import Workspace

FLARE = ["-c", "import typer; from flare_core.cli.app import app; typer.run(app)", "--no-browser", "--port={port}"]
STREAMLIT = ["-m", "streamlit", "run", "--server.headless=true", "--server.port={port}"]
UVICORN = ["-m", "uvicorn", "app:app", "--app-dir", resources.ROOT, "--port={port}"]
GUARDED = ["/", "/label", "/media/x.csv", "/viewer/scans/x/volume", "/_stcore/metrics", "/component/x", "/auth/login"]
GUARDED += ["/viewer/slices/x/small/0.png", "/media/x.html"]
FOREIGN_CONFIG = """
server.allowedHosts = ["foreign.invalid"]
browser.serverAddress = "127.0.0.1"  # Should FLARE's own be passed over, the banner still asks no one for an address.
logger.hideWelcomeMessage = false
"""


def assert_guarded(server):
    assert {server.status(path) for path in GUARDED} == {401}
    assert server.status("/_stcore/upload_file/a/b", method="PUT") == 401
    assert server.status("/?token=wrong") == 401
    assert not server.connects()
    assert server.status("/_stcore/health") == 200


@pytest.mark.parametrize(
    ("command", "env"),
    [
        ([*STREAMLIT, resources.APP], {"STREAMLIT_SERVER_ADDRESS": "0.0.0.0"}),
        ([*STREAMLIT, "app.py"], {}),
        ([*UVICORN, "--host=0.0.0.0"], {}),
        ([*FLARE, "--host=flare.invalid"], {}),
    ],
    ids=["variable", "config file", "uvicorn", "behind a proxy"],
)
def test_sign_in_is_required_however_the_app_was_started(start_server, tmp_path, command, env):
    config = (resources.ROOT / ".streamlit" / "config.toml").read_text().replace('"127.0.0.1"', '"0.0.0.0"')
    shutil.copy(resources.APP, tmp_path)
    (tmp_path / ".streamlit").mkdir()
    (tmp_path / ".streamlit" / "config.toml").write_text(config if "app.py" in command else FOREIGN_CONFIG)
    server = start_server(command, env)
    assert_guarded(server)
    assert server.status(f"/label?case=patient-4711&token={server.token}") == 303
    assert not re.search("patient-4711|foreign|Streamlit", server.log.read_text())


def test_a_token_opens_a_cold_deep_link_and_the_label_names_its_reader(start_server, new_tab, tmp_path):
    project = Workspace().create("Trial")
    project.add_sites(synthetic_cohort({"Mine": 20}, features=14).without_labels(range(2, 20)), origin="trial.csv")
    project.set_my_site("Mine")
    (tmp_path / "scans").mkdir()
    server = start_server([*FLARE, "--address=0.0.0.0", "--root=scans"])
    assert_guarded(server)
    tab = new_tab(server)
    tab.page.goto(f"{server.url}/label?reader=B&token={server.token}")
    assert server.token not in tab.page.url
    tab.page.get_by_label("Your name").fill("A")
    tab.page.keyboard.press("Enter")
    tab.main.get_by_role("button", name="mild").click()
    expect(tab.main).to_contain_text("saved as mild")
    assert project.history()["who"].tolist()[-1:] == ["A (unverified)"]

    tab.go_to("Cases")
    tab.main.get_by_text("Add more sites").click()
    tab.main.get_by_role("tab", name="CT scans").click()
    tab.fill("Path of a folder or ZIP of scans", str(tmp_path / "scans" / ".."))
    expect(tab.main).to_contain_text("reads only what lies under")

    tab.sidebar.get_by_role("button", name="Sign out").click()
    expect(tab.page.get_by_label("Token")).to_be_visible()
    assert tab.page.request.get(f"{server.url}/media/x.csv").status == 401


def test_a_page_that_is_run_by_itself_shows_nothing(new_tab, start_server):
    Workspace().create("Trial").add_sites(synthetic_cohort({"Northern": 20}, features=14), origin="trial.csv")
    command = [
        *STREAMLIT,
        "--server.address=127.0.0.1",
        "--browser.gatherUsageStats=false",
        resources.PAGES / "cases.py",
    ]
    tab = new_tab(start_server(command, greeting="URL"))
    tab.page.goto(tab.server.url)
    expect(tab.main).to_contain_text("cannot be served by itself")
    expect(tab.main).not_to_contain_text("Northern")


def test_a_server_that_cannot_guard_itself_does_not_start(free_port):
    command = [sys.executable, *(str(word).format(port=free_port) for word in UVICORN)]
    env = os.environ | {"FLARE_SHARED": "1", "FLARE_TOKEN": "1234"}
    ended = subprocess.run(command, env=env, capture_output=True, text=True, timeout=90)
    assert ended.returncode == 1
    assert "could be guessed" in ended.stderr
    assert "Traceback" not in ended.stderr
