"""A real server and a real Chromium.

Ask for `app`: a browser tab on a shared server whose workspace has no projects. `FLARE_HOME` names that workspace
in the test too, so the test can prepare and inspect projects with `Workspace()`.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Page, expect, sync_playwright

from flare_core.workspace import Workspace

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_S = 60
QUIET_MS = 300
SERVE = "import sys; from flare_core.workflows.serving import serve_app; serve_app(int(sys.argv[1]), False)"
WATCH = Path(__file__).with_name("watch")
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
IS_SETTLED = """quiet => {
    const app = document.querySelector('[data-testid=stApp]');
    const busy = app?.dataset.testScriptState !== 'notRunning' || app.dataset.testConnectionState !== 'CONNECTED'
        || document.querySelector('[data-stale=true], [data-testid=stSkeleton], [data-testid=stAppSkeleton]');
    if (busy || !window.quietSince) window.quietSince = performance.now();
    return performance.now() - window.quietSince > quiet;
}"""

expect.set_options(timeout=PATIENCE_S * 1000 / 3)


@dataclass(frozen=True)
class Server:
    port: int
    home: Path
    log: Path
    process: subprocess.Popen
    env: dict = field(repr=False)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def token(self):
        return re.search(r"token=(\w+)", self.log.read_text())[1]

    def hosts_called(self):
        return set(Path(self.env["HOSTS_CALLED"]).read_text().split())

    def status(self, path, headers=None, method="GET"):
        """Ask for an address, without following a redirect."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)) as connection:
            connection.request(method, path, headers=headers or {})
            return connection.getresponse().status

    def connects(self, headers=None):
        """Tell whether a page's WebSocket would be accepted."""
        return self.status("/_stcore/stream", UPGRADE | (headers or {})) == 101


@dataclass(frozen=True)
class Tab:
    """A browser tab. Each action waits for the rerun that it causes."""

    page: Page
    server: Server

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def sidebar(self):
        return self.page.get_by_test_id("stSidebar")

    def settle(self):
        """Wait until no script has run for a moment. A page that polls may never settle: use `expect` there."""
        self.page.evaluate("window.quietSince = 0")
        self.page.wait_for_function(IS_SETTLED, arg=QUIET_MS)

    def open(self, path=""):
        self.page.goto(f"{self.server.url}/{path}")
        self.sidebar.wait_for()
        self.settle()

    def reload(self):
        self.open(self.page.url.removeprefix(f"{self.server.url}/"))

    def go_to(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        self.settle()

    def press(self, name):
        self.page.get_by_role("button").filter(has=self.page.get_by_text(name, exact=True), visible=True).click()
        self.settle()

    def choose(self, label, option):
        """Pick an option of a select box."""
        box = self.page.get_by_role("combobox", name=label)
        box.scroll_into_view_if_needed()
        self.settle()  # Scrolling closes an open list.
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def fill(self, label, text):
        box = self.page.get_by_label(label, exact=True)
        box.fill(text)
        box.press("Enter")
        self.settle()

    def upload(self, *paths):
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            uploader = self.page.get_by_test_id("stFileUploader").filter(visible=True).last
            uploader.locator("input[type=file]").set_input_files(paths)
        self.settle()


@contextmanager
def serving(folder, command=("-c", SERVE, "{port}"), env=None, port=None, greeting="FLARE is at"):
    """Run the app from `folder`, with a workspace of its own: as `flare app` does, or by Python's `command`."""
    port = port or unused_port()
    home, log = folder / "home", folder / "server.log"
    (folder / "hosts.txt").touch()
    own = {
        "FLARE_HOME": str(home),
        "HOSTS_CALLED": str(folder / "hosts.txt"),
        "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(WATCH)])),
        "PYTHONUNBUFFERED": "1",
        "STREAMLIT_SERVER_PORT": str(port),
    }
    env = os.environ | own | (env or {})
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, *(str(word).replace("{port}", str(port)) for word in command)],
            cwd=folder,
            env=env,
            stdout=output,
            stderr=output,
        )
    try:
        deadline = time.monotonic() + PATIENCE_S
        while not (is_listening(port) and greeting in log.read_text()):
            assert process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, "The server did not start."
            time.sleep(0.1)
        server = Server(port, home, log, process, env)
        yield server
        assert server.hosts_called() <= {"127.0.0.1", "localhost", "0.0.0.0"}
    finally:
        process.terminate()
        process.wait(PATIENCE_S)


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def free_port():
    return unused_port()


@pytest.fixture
def start_server(tmp_path):
    """Start a cold server in `tmp_path`, on the test's own workspace."""
    with ExitStack() as stack:
        yield lambda *command, **options: stack.enter_context(serving(tmp_path, *command, **options))


@pytest.fixture
def new_tab(browser):
    """Open a tab on a server. The test fails if a page asks any other host for anything."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(PATIENCE_S * 1000)
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    def open_tab(server):
        page = context.new_page()
        page.on("websocket", lambda opened: outside.extend(filter(is_outside, [opened.url])))
        return Tab(page, server)

    context.route(is_outside, refuse)
    yield open_tab
    context.close()
    assert not outside


def is_outside(url):
    return urlsplit(url).hostname != "127.0.0.1"


@pytest.fixture
def app(new_tab, server, flare_home, monkeypatch):
    monkeypatch.setenv("FLARE_HOME", str(server.home))
    workspace = Workspace()
    for name in workspace.names():
        workspace.delete(name)
    return new_tab(server)
