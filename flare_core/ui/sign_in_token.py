"""Signing in with one secret for everybody. It shows that a reader may enter, but not who they are."""

import hmac
import os
import secrets
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import parse_qsl

from itsdangerous import BadData, URLSafeTimedSerializer
from starlette.requests import Request
from starlette.responses import Response

from flare_core.errors import InputError
from flare_core.ui.sign_in_page import SHIFT_S, SIGN_IN, SIGN_OUT, asked_for, go_to, page, with_cookie

TOKEN_VARIABLE = "FLARE_TOKEN"
SHORTEST_TOKEN = 24
LONGEST_NAME = 80
MOST_FORM_BYTES = 8192
WRONG = "That is not this server's token. It may have changed when the server was last started."


class TokenDoor:
    """The token earns a signed cookie that holds the name which the reader gave."""

    def __init__(self) -> None:
        self.is_new = not os.environ.get(TOKEN_VARIABLE)
        self.token = os.environ.get(TOKEN_VARIABLE) or secrets.token_hex(24)
        if len(self.token) < SHORTEST_TOKEN:
            raise InputError(f"{TOKEN_VARIABLE} could be guessed. Give it {SHORTEST_TOKEN} random characters or more.")
        self._signer = URLSafeTimedSerializer(self.token, salt="sign-in")
        # Cookies know no ports, so two servers on one computer need two names.
        self._cookie = "flare_" + hmac.new(self.token.encode(), b"cookie", "sha256").hexdigest()[:8]

    def reader(self, cookies: Mapping[str, str]) -> str | None:
        """Return the reader's name, marked as their own claim."""
        name = self._name(cookies)
        return None if name is None else f"{name or 'Unnamed'} (unverified)"

    async def answer(self, request: Request) -> Response | None:
        """Take a token from the address or the form, ask for a name, and let those through who are signed in."""
        name, place = self._name(request.cookies), asked_for(request)
        if request.scope["path"] == SIGN_OUT:
            return with_cookie(go_to("/"), request, self._cookie, "", 0)
        if (request.method, request.scope["path"]) == ("POST", SIGN_IN):
            form = await _form(request)
            given = " ".join(form.get("name", "").split())[:LONGEST_NAME]
            return self._admit(request, form.get("token"), given, form.get("next", "/"))
        if "token" in request.query_params:
            return self._admit(request, request.query_params["token"], name or "", place)
        if name is None:
            return page(HTTPStatus.UNAUTHORIZED, next=place, asks_name=True, asks_token=True)
        if not name and "text/html" in request.headers.get("accept", ""):
            return page(HTTPStatus.OK, next=place, asks_name=True)
        return None

    def _admit(self, request: Request, token: str | None, name: str, place: str) -> Response:
        right = hmac.compare_digest((token or "").strip().encode(), self.token.encode())
        if right or (token is None and self._name(request.cookies) == ""):
            return with_cookie(go_to(place), request, self._cookie, self._signer.dumps(name), SHIFT_S)
        return page(HTTPStatus.UNAUTHORIZED, fault=WRONG, next=place, name=name, asks_name=True, asks_token=True)

    def _name(self, cookies: Mapping[str, str]) -> str | None:
        try:
            return self._signer.loads(cookies.get(self._cookie, ""), max_age=SHIFT_S)
        except BadData:
            return None


async def _form(request: Request) -> dict[str, str]:
    """Read a small form. A stranger cannot make the server hold a large one."""
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > MOST_FORM_BYTES:
            return {}
    return dict(parse_qsl(body.decode(errors="replace")))
