"""OpenID Connect, against a provider of a few lines on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from playwright.sync_api import expect

from flare_core.workflows.demo import synthetic_cohort
from flare_core.workspace import Workspace

SECRETS = """
[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "0123456789abcdef0123456789abcdef"
client_id = "flare"
client_secret = "synthetic"
server_metadata_url = "{provider}/metadata"

[access]
emails = ["@hospital.invalid"]
"""


class Provider(BaseHTTPRequestHandler):
    """It signs in `server.email` without a question. The code that it hands out is the request's nonce."""

    def do_GET(self):
        url, address = self.server.url, urlsplit(self.path)
        if address.path == "/metadata":
            endpoints = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            self.reply({"issuer": url} | {name: f"{url}/{path}" for name, path in endpoints.items()})
        elif address.path == "/keys":
            self.reply(KeySet([self.server.key]).as_dict(private=False))
        else:
            asked = dict(parse_qsl(address.query))
            self.send_response(302)
            answer = urlencode({"code": asked["nonce"], "state": asked["state"]})
            self.send_header("Location", f"{asked['redirect_uri']}?{answer}")
            self.end_headers()

    def do_POST(self):
        form, now = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())), int(time.time())
        claims = {"iss": self.server.url, "aud": "flare", "sub": "1", "iat": now, "exp": now + 600}
        claims |= {"nonce": form["code"], "email": self.server.email, "email_verified": True}
        token = jwt.encode({"alg": "RS256", "kid": "only"}, claims, self.server.key)
        self.reply({"access_token": "none", "token_type": "Bearer", "id_token": token})

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url, server.key = f"http://127.0.0.1:{server.server_port}", RSAKey.generate_key(2048, {"kid": "only"})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_only_a_listed_account_enters_and_labels_carry_it(provider, start_server, new_tab, tmp_path, free_port):
    project = Workspace().create("Trial")
    project.add_sites(synthetic_cohort({"Mine": 20}, features=14).without_labels(range(2, 20)), origin="trial.csv")
    project.set_my_site("Mine")
    (tmp_path / "oidc.toml").write_text(SECRETS.format(port=free_port, provider=provider.url))
    command = [
        "-c",
        "import typer; from flare_core.cli.app import app; typer.run(app)",
        "--no-browser",
        "--port={port}",
    ]
    server = start_server([*command, "--address=0.0.0.0", "--oidc=oidc.toml"], port=free_port)
    assert "token" not in server.log.read_text()
    assert (server.status("/media/x.csv"), server.connects()) == (401, False)

    def reaches():
        cookies = {"Cookie": "; ".join(f"{each['name']}={each['value']}" for each in tab.page.context.cookies())}
        return server.status("/media/x.csv", cookies), server.connects(cookies)

    provider.email, tab = "a@elsewhere.invalid", new_tab(server)
    tab.page.goto(f"{server.url}/label?reader=B")
    tab.page.get_by_role("button", name="Sign in").click()
    expect(tab.page.get_by_role("alert")).to_contain_text("no access")
    assert reaches() == (403, False)

    provider.email = "a@hospital.invalid"
    tab.page.get_by_role("button", name="Use another account").click()
    tab.main.get_by_role("button", name="mild").click()
    expect(tab.main).to_contain_text("saved as mild")
    assert project.history()["who"].tolist()[-1:] == ["a@hospital.invalid"]
    assert reaches() == (404, True)

    tab.sidebar.get_by_role("button", name="Sign out").click()
    expect(tab.page.get_by_role("heading", name="Sign in to FLARE")).to_be_visible()
    assert reaches() == (401, False)
