"""The gate that every request passes: pages, the WebSocket, images, uploads and downloads alike."""

import os
import socket
import sys
from functools import cache
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

import streamlit as st
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose
from streamlit.cli_util import open_browser

from flare_core.errors import InputError
from flare_core.ui.sign_in_need import comes_from_here, listening_at, needs_sign_in, public_names
from flare_core.ui.sign_in_oidc import ProviderDoor, provider_settings
from flare_core.ui.sign_in_page import Door
from flare_core.ui.sign_in_token import TOKEN_VARIABLE, TokenDoor
from flare_core.workflows.health import HEALTH
from flare_core.workflows.roots import confine

ONLY_HERE = "This FLARE serves only its own computer. To put it behind a proxy, start it with: flare app --host NAME"
UNGUARDED = "A page cannot be served by itself. Start FLARE with 'flare app' or 'streamlit run app.py'."
RUN_OUT = "Your sign-in has run out. Reload the page to sign in again."


@cache
def open_door() -> Door | None:
    """Decide once how people enter, and say where. None means without sign-in. Call it when the port is open."""
    try:
        door = _choose_door()
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(1)  # The server would take an exception for one failed request, and stay up.
    _announce(door)
    return door


def gate(app: ASGIApp) -> ASGIApp:
    """Let a request through if it is signed in or, where there is no sign-in, if it is this computer's own."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else await _refusal(scope, receive)
        await (refusal or app)(scope, receive, send)

    return guarded


def door_in_use() -> Door | None:
    """Return the door that this tab came through, if the server has one."""
    if open_door.cache_info().currsize:
        return open_door()
    if "host" in st.context.headers:  # A browser has reached a page past the gate.
        raise InputError(UNGUARDED)
    return None


def signed_in_reader() -> str | None:
    """Return the name that this tab signed in under, or None if the server has no sign-in."""
    if (door := door_in_use()) is None:
        return None
    if cookies := st.context.cookies.to_dict():  # They are gone while a tab reconnects, and its last label is saved.
        st.session_state["signed-in cookies"] = cookies
    if reader := door.reader(st.session_state.get("signed-in cookies", {})):
        return reader
    raise InputError(RUN_OUT)


async def _refusal(scope: Scope, receive: Receive) -> ASGIApp | None:
    door, connection = open_door(), HTTPConnection(scope)
    if scope["type"] == "websocket":
        return None if (door.reader(connection.cookies) if door else comes_from_here(connection)) else WebSocketClose()
    if door is None:
        return None if comes_from_here(connection) else PlainTextResponse(ONLY_HERE, HTTPStatus.FORBIDDEN)
    return None if scope["path"] == HEALTH else await door.answer(Request(scope, receive))


def _choose_door() -> Door | None:
    settings = provider_settings()
    if not needs_sign_in(*[str(settings["auth"].get("redirect_uri"))] if settings else []):
        return None
    confine()
    return ProviderDoor(settings) if settings else TokenDoor()


def _announce(door: Door | None) -> None:
    urls = [str(door.origin)] if isinstance(door, ProviderDoor) else _urls()
    lines = [f"FLARE is at {' and '.join(urls)}. Stop it with Ctrl+C."]
    if isinstance(door, TokenDoor) and door.is_new:
        lines += ["Whoever has this token can see every project:", *(f"  {url}/?token={door.token}" for url in urls)]
    elif door:
        lines += [f"People sign in with {TOKEN_VARIABLE if isinstance(door, TokenDoor) else 'their own accounts'}."]
    if door and urlsplit(urls[0]).scheme != "https":
        lines += ["Plain HTTP can be overheard. Use a certificate, or a proxy with HTTPS."]
    print("\n".join(lines), flush=True)
    if door is None and not st.get_option("server.headless"):
        open_browser(urls[0])


def _urls() -> list[str]:
    host, port = next(iter(listening_at()), ("", 0))
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    named = [name for name in public_names() if "*" not in name]
    if not host or (ip_address(host).is_loopback and named):  # behind a proxy, whose port is not known
        return [f"https://{name}" for name in named or ["HOST"]]
    wide = ip_address(host).is_unspecified
    hosts = named or ([socket.gethostname(), "127.0.0.1"] if wide else [f"[{host}]" if ":" in host else host])
    return [f"{scheme}://{each}:{port}" for each in hosts]
