"""Every browser test fails if a page, the server or a worker calls an outside host. These test that watch itself."""

import subprocess
import sys
from urllib.parse import urlsplit

from playwright.sync_api import expect


def test_normal_use_asks_no_outside_host(app):
    asked = []
    app.page.on("request", lambda request: asked.append(urlsplit(request.url)))
    app.open()
    app.press("Open the demo")
    for title in ("Label", "Adapt", "Results", "Audit", "Compare"):
        app.go_to(title)
        expect(app.page).to_have_title(f"{title} · FLARE")
    assert {url.netloc for url in asked if url.scheme not in ("blob", "data")} == {f"127.0.0.1:{app.server.port}"}
    assert app.server.hosts_called() <= {"127.0.0.1"}


def test_the_servers_calls_would_be_noticed(server):
    subprocess.run([sys.executable, "-m", "flare_core.workflows.health"], env=server.env, check=True)
    assert "127.0.0.1" in server.hosts_called()
