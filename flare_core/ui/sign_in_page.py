"""What both ways of signing in share: the page that a stranger sees, and the way back to the page they asked for."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Protocol
from urllib.parse import quote, urlencode

from jinja2 import Template
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from flare_core.resources import ASSETS

SIGN_IN, SIGN_OUT = "/sign-in", "/auth/logout"  # st.logout leads to the second.
SHIFT_S = 12 * 3600
"""How long a sign-in lasts."""
HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
}
PAGE = Template((ASSETS / "sign_in.html").read_text("utf-8"), autoescape=True)


class Door(Protocol):
    """A way of signing in."""

    def reader(self, cookies: Mapping[str, str]) -> str | None:
        """Return the name for a browser's labels, or None if it may not enter."""

    async def answer(self, request: Request) -> Response | None:
        """Return the door's own response, or None to let the request through."""


def page(status: HTTPStatus, **words: object) -> Response:
    """Return the sign-in page. See the template for its words."""
    return HTMLResponse(PAGE.render(action=SIGN_IN, **words), status, HEADERS)


def asked_for(request: Request) -> str:
    """Return a request's path and query, without any token."""
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return quote(request.scope["path"]) + f"?{query}" * bool(query)


def go_to(place: str) -> Response:
    """Redirect within this server, whatever the place says."""
    return RedirectResponse("/" + place.lstrip("/"), HTTPStatus.SEE_OTHER, HEADERS)  # It quotes backslashes and tabs.


def with_cookie(response: Response, request: Request, name: str, value: str, lasts_s: int) -> Response:
    """Set a cookie that scripts cannot read, and that keeps to HTTPS if the request came that way."""
    secure = "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))
    response.set_cookie(name, value, lasts_s, secure=secure, httponly=True, samesite="lax")
    return response
