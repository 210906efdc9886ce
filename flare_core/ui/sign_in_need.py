"""Whether others can reach this server. It is judged from its sockets, which tell the truth however it was started."""

from contextlib import suppress
from urllib.parse import urlsplit

import psutil  # type: ignore[import-untyped]
import streamlit as st
from starlette.requests import HTTPConnection

from flare_core.exchange.pacs.settings import is_loopback
from flare_core.workflows.roots import shared_server

PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "x-forwarded-")


def listening_at() -> list[tuple[str, int]]:
    """Return the addresses and ports at which this process listens, as far as the system tells."""
    with suppress(psutil.Error, OSError):
        return sorted(tuple(c.laddr) for c in psutil.Process().net_connections("tcp") if c.status == psutil.CONN_LISTEN)
    return []


def public_names() -> list[str]:
    """Return the allowed host names that others would use."""
    return [name for name in st.get_option("server.allowedHosts") if not is_loopback(name)]


def needs_sign_in(*urls: str) -> bool:
    """Tell whether the server listens beyond loopback, or is set up for a proxy, or is expected at a public URL.

    With no port to be seen, as on a Unix socket, it may be anything.
    """
    hosts = [*(host for host, _ in listening_at()), *(urlsplit(url).hostname for url in urls)]
    return shared_server() or bool(public_names()) or not listening_at() or not all(map(is_loopback, hosts))


def comes_from_here(request: HTTPConnection) -> bool:
    """Tell whether a request shows no sign of another computer, a proxy, or a rebound host name."""
    ends = [end and end[0] for end in (request.client, request.scope.get("server"))]
    with suppress(ValueError):
        hosts = [*ends, urlsplit(f"//{request.headers.get('host', '')}").hostname]
        return all(map(is_loopback, hosts)) and not any(name.startswith(PROXY_HEADERS) for name in request.headers)
    return False
