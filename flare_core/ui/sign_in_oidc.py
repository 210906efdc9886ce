"""Signing in at the hospital's identity provider, by the routes and the cookie of `st.login`.

Streamlit reads that cookie for its WebSocket alone, and admits every account. Here it guards each request.
"""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

import streamlit as st
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import Response
from streamlit import auth_util
from streamlit.errors import StreamlitAuthError, StreamlitSecretNotFoundError
from streamlit.user_info import generate_login_redirect_url
from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

from flare_core.errors import InputError
from flare_core.ui.sign_in_page import SHIFT_S, SIGN_IN, SIGN_OUT, asked_for, go_to, page, with_cookie

STREAMLITS_ROUTES = ("/auth/login", "/oauth2callback", SIGN_OUT)
RETURN_COOKIE, RETURN_S = "flare_return", 600
SHORTEST_SECRET = 32
NOBODY = "Say who may enter: give the secrets file an [access] table with a list of emails or of groups."
REFUSED = "Your account has no access to this server. Ask its administrator."


class Access(BaseModel, extra="forbid", frozen=True):
    """Who of the provider's accounts may enter: by verified address or `@domain`, or by group or role."""

    emails: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()

    def admits(self, claims: Mapping[str, Any]) -> bool:
        """Tell whether an account is on a list."""
        email = verified_email(claims)
        held = [claims.get(kind) or [] for kind in ("groups", "roles")]
        groups = [group for each in held for group in (each if isinstance(each, list) else [each])]
        by_email = email and {email, "@" + email.rpartition("@")[2]} & {each.lower() for each in self.emails}
        return bool(by_email) or any(group in self.groups for group in groups)


def verified_email(claims: Mapping[str, Any]) -> str:
    """Return an address that the provider vouches for. At many, anybody can enter any."""
    return str(claims.get("email") or "").lower() if claims.get("email_verified") in (True, "true") else ""


def provider_settings() -> dict[str, Any]:
    """Return the secrets if they name a provider, and else nothing."""
    try:
        return st.secrets.to_dict() if "auth" in st.secrets else {}
    except StreamlitSecretNotFoundError as error:
        if error.error_id == "no-secrets-found":
            return {}
        raise InputError("The secrets file cannot be read as TOML.") from None


class ProviderDoor:
    """Lets in the listed accounts."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        try:
            auth_util.validate_auth_credentials("default")
            self._access = Access.model_validate(settings.get("access", {}))
        except StreamlitAuthError as error:
            raise InputError(" ".join(str(error).split())) from None
        except ValidationError:
            raise InputError(NOBODY) from None
        if self._access == Access():
            raise InputError(NOBODY)
        self._secret = str(settings["auth"]["cookie_secret"])
        if len(self._secret) < SHORTEST_SECRET:
            raise InputError(f"The cookie_secret could be guessed. Give it {SHORTEST_SECRET} random characters.")
        self.origin = auth_util.get_origin_from_redirect_uri()

    def reader(self, cookies: Mapping[str, str]) -> str | None:
        """Return the account's verified address or, since anybody may choose a name, its name with its id."""
        claims = self._claims(cookies)
        if not self._access.admits(claims):
            return None
        return verified_email(claims) or f"{claims.get('preferred_username') or 'Account'} ({claims['sub']})"

    async def answer(self, request: Request) -> Response | None:
        """Lead a stranger to the provider, and afterwards back to the page that they asked for."""
        path, cookies = request.scope["path"], request.cookies
        if path in STREAMLITS_ROUTES:
            return None
        if path == SIGN_IN:
            login, place = go_to(generate_login_redirect_url("default")), request.query_params.get("next", "/")
            return with_cookie(login, request, RETURN_COOKIE, go_to(place).headers["location"], RETURN_S)
        returning = path == "/" and cookies.get(RETURN_COOKIE)  # Streamlit comes back from the provider to the root.
        if self.reader(cookies):
            return with_cookie(go_to(returning), request, RETURN_COOKIE, "", 0) if returning else None
        place = returning or asked_for(request)
        if self._claims(cookies):
            return page(HTTPStatus.FORBIDDEN, fault=REFUSED, next=place, button="Use another account")
        return page(HTTPStatus.UNAUTHORIZED, next=place, button="Sign in with your hospital account")

    def _claims(self, cookies: Mapping[str, str]) -> dict[str, Any]:
        def signed(name: str) -> bytes | None:
            return decode_signed_value(self._secret, name, cookies.get(name, ""), max_age_days=SHIFT_S / 86400)

        try:
            claims = json.loads(auth_util.get_cookie_with_chunks(signed, USER_COOKIE_NAME) or "{}")
        except ValueError:  # chunks of two sign-ins
            return {}
        return claims if claims.get("is_logged_in") and claims.get("origin") == self.origin else {}
