"""The two doors, without a server."""

import json
import time

import pytest
import streamlit as st
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.testclient import TestClient
from streamlit.runtime.secrets import secrets_singleton
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from flare_core.errors import InputError
from flare_core.ui import sign_in, sign_in_need
from flare_core.ui.sign_in_oidc import ProviderDoor
from flare_core.ui.sign_in_page import SHIFT_S
from flare_core.ui.sign_in_token import TokenDoor
from flare_core.workflows.serving import serve_app

AUTH = dict.fromkeys(["client_id", "client_secret", "server_metadata_url"], "unused")
AUTH |= {"redirect_uri": "https://flare.invalid/oauth2callback", "cookie_secret": "s" * 32}
ACCESS = {"emails": ["A@partner.invalid", "@hospital.invalid"], "groups": ["chest"]}


@pytest.fixture
def door():
    return TokenDoor()


@pytest.fixture
def client(door, monkeypatch):
    monkeypatch.setattr(sign_in, "open_door", lambda: door)
    route = Route("/{path:path}", lambda request: PlainTextResponse(door.reader(request.cookies)))
    return TestClient(Starlette(routes=[route], middleware=[Middleware(sign_in.gate)]), "https://flare.invalid")


@pytest.fixture
def provider_door(monkeypatch):
    def make(**changes):
        monkeypatch.setattr(secrets_singleton, "_secrets", {"auth": AUTH, "access": ACCESS} | changes)
        return ProviderDoor(st.secrets.to_dict())

    return make


def later(monkeypatch, seconds):
    now = time.time()
    monkeypatch.setattr(time, "time", lambda: now + seconds)


def signed_in(secret="s" * 32, **claims):
    claims = {"is_logged_in": True, "origin": "https://flare.invalid", "sub": "7"} | claims
    return {"_streamlit_user": create_signed_value(secret, "_streamlit_user", json.dumps(claims)).decode()}


def test_a_name_is_given_once_with_the_token_and_lasts_a_shift(client, door, monkeypatch):
    assert client.post("/sign-in", data={"name": "A"}).status_code == 401
    wrong = client.post("/sign-in", data={"name": '"><b>', "token": "wröng"})
    assert (wrong.status_code, "<b>" in wrong.text) == (401, False)
    right = client.post("/sign-in", data={"name": " A ", "token": door.token, "next": "/label?mode=x"})
    assert (right.text, right.url) == ("A (unverified)", "https://flare.invalid/label?mode=x")
    assert {"httponly", "secure", "samesite=lax"} <= set(right.history[0].headers["set-cookie"].lower().split("; "))
    assert client.post("/sign-in", data={"name": "B"}).status_code == 401

    cookies = dict(client.cookies)
    assert door.reader({name: "x" + value for name, value in cookies.items()}) is None
    assert TokenDoor().reader(cookies) is None
    later(monkeypatch, SHIFT_S + 5)
    assert door.reader(cookies) is None


@pytest.mark.parametrize("place", ["//other.invalid", "/\\other.invalid", "/\t/other.invalid", "https://other.invalid"])
def test_signing_in_never_leads_to_another_host(client, door, place):
    response = client.post("/sign-in", data={"token": door.token, "next": place}, follow_redirects=False)
    location = response.headers["location"]
    assert location[0] == "/"
    assert location[1] not in "/\\\t"


@pytest.mark.parametrize(
    ("claims", "reader"),
    [
        ({"email": "a@partner.invalid", "email_verified": True}, "a@partner.invalid"),
        ({"email": "B@Hospital.invalid", "email_verified": True}, "b@hospital.invalid"),
        ({"email": "b@hospital.invalid", "preferred_username": "b", "groups": ["it", "chest"]}, "b (7)"),
        ({"roles": "chest"}, "Account (7)"),
        ({"email": "b@partner.invalid", "email_verified": True}, None),
        ({"email": "b@not-hospital.invalid", "email_verified": True}, None),
        ({"email": "b@hospital.invalid", "email_verified": "false"}, None),
        ({"email": "b@hospital.invalid"}, None),
        ({"groups": "chest wall"}, None),
        ({"groups": ["chest"], "origin": "https://other.invalid"}, None),
        ({"groups": ["chest"], "secret": "another server's secret"}, None),
    ],
)
def test_who_of_the_providers_accounts_may_enter(provider_door, claims, reader):
    assert provider_door().reader(signed_in(**claims)) == reader


def test_an_account_is_signed_in_for_a_shift(provider_door, monkeypatch):
    cookies = signed_in(groups=["chest"])
    later(monkeypatch, SHIFT_S + 5)
    assert provider_door().reader(cookies) is None


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"access": {}}, "who may enter"),
        ({"access": {"email": ["@hospital.invalid"]}}, "who may enter"),
        ({"auth": AUTH | {"cookie_secret": "xxx"}}, "could be guessed"),
        ({"auth": {"client_id": "flare"}}, "redirect_uri"),
    ],
)
def test_a_provider_that_is_set_up_unsafely_is_refused(provider_door, changes, cause):
    with pytest.raises(InputError, match=cause):
        provider_door(**changes)


@pytest.mark.parametrize(
    ("hosts", "urls", "needed"),
    [
        (["127.0.0.1", "::1"], [], False),
        (["127.0.0.1"], ["http://localhost:8501/oauth2callback"], False),
        (["127.0.0.1"], ["https://flare.invalid/oauth2callback"], True),
        (["127.0.0.1", "::"], [], True),
        ([], [], True),
    ],
)
def test_only_a_server_that_is_surely_local_goes_without_sign_in(monkeypatch, hosts, urls, needed):
    monkeypatch.setattr(sign_in_need, "listening_at", lambda: [(host, 8501) for host in hosts])
    assert sign_in_need.needs_sign_in(*urls) == needed


def test_bad_options_are_refused_before_a_server_starts(tmp_path):
    with pytest.raises(InputError, match="not a host name"):
        serve_app(None, False, hosts=["https://flare.invalid:443"])
    with pytest.raises(InputError, match=r"\[auth\] table"):
        serve_app(None, False, oidc=tmp_path / "missing.toml")
