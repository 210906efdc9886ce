"""What keeps patient data inside the server: who may call it, and what it logs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from http import HTTPStatus
from typing import Any

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from flare_core.ui.sign_in import gate, open_door
from flare_core.ui.sign_in_need import listening_at
from flare_core.ui.warming import start_warming

PORT_WAITS, PORT_WAIT_S = 40, 0.05


def guards() -> list[Middleware]:
    """Check the Host, the Origin and the sign-in of every request. Streamlit checks only its WebSocket, not files."""
    return [Middleware(allowed_hosts), Middleware(same_origin), Middleware(gate)]


def allowed_hosts(app: ASGIApp) -> ASGIApp:
    """Answer only to the configured names, if there are any, and to this computer's own, for the health check."""
    names = st.get_option("server.allowedHosts")
    return TrustedHostMiddleware(app, [*names, "localhost", "127.0.0.1"], www_redirect=False) if names else app


def same_origin(app: ASGIApp) -> ASGIApp:
    """Refuse calls from other sites' pages. To judge those, Streamlit would ask an outside service for our address."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(raw=scope.get("headers", []))
        foreign = "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")
        refusal = WebSocketClose() if scope["type"] == "websocket" else Response(status_code=HTTPStatus.FORBIDDEN)
        await (refusal if foreign else app)(scope, receive, send)

    return guarded


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    """Say where the app is, and keep its log discreet while it runs."""
    start_warming()
    logging.getLogger("uvicorn.access").disabled = True  # An address may hold the token, or a case's id.
    opening = asyncio.create_task(_open_once_listening())
    with discreet_log():
        yield
    opening.cancel()


async def _open_once_listening() -> None:
    """Uvicorn by itself opens its port only after the lifespan has begun."""
    for _ in range(PORT_WAITS):
        if listening_at():
            break
        await asyncio.sleep(PORT_WAIT_S)
    open_door()


@contextmanager
def discreet_log() -> Iterator[None]:
    """Log every exception by its type alone. Streamlit logs those of callbacks and fragments before we see them."""
    make_record = logging.getLogRecordFactory()

    def without_traceback(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if record.exc_info and record.exc_info[0]:
            record.msg, record.args = "%s in %s", (record.exc_info[0].__name__, record.name)
            record.exc_info = None
        return record

    logging.setLogRecordFactory(without_traceback)
    try:
        yield
    finally:
        logging.setLogRecordFactory(make_record)
