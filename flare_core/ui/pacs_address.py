"""The address of the PACS and the sign-in. They last as long as the browser's tab, and are written nowhere."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from flare_core.exchange.pacs.settings import EXAMPLE, Pacs, configured
from flare_core.ui.state import bound
from flare_core.ui.text import plain
from flare_core.workflows.pacs.access import NOT_SET_UP, permitted_pacs
from flare_core.workflows.roots import shared_server

TYPED = "pacs.typed"
PASSWORD, TOKEN = "Password", "Token"


def pacs_address(key: str) -> Callable[[], Pacs] | None:
    """Ask for what the configuration leaves open. Return what makes the PACS of it, or None if none may be used."""
    typed = st.session_state.setdefault(TYPED, {"url": configured("URL"), "kind": None, "allow_http": False})

    def kept(name: str) -> dict[str, Any]:
        return bound(f"{key}.{name}", typed.get(name, ""), partial(typed.__setitem__, name))

    if shared_server():
        if not configured("URL"):
            st.info(plain(NOT_SET_UP))
            return None
        st.caption(f"This server's PACS: {plain(permitted_pacs().url)}")
    else:
        st.text_input("DICOMweb address", placeholder=EXAMPLE, **kept("url"))
        if typed["url"].strip().lower().startswith("http:"):
            st.checkbox("Allow an unencrypted connection to another computer", **kept("allow_http"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control(
            "Sign in with", [PASSWORD, TOKEN], help="If the PACS asks. FLARE stores neither.", **kept("kind")
        )
        fields = {PASSWORD: ["user", "password"], TOKEN: ["token"]}.get(typed["kind"], [])
        for name in fields:
            st.text_input(
                name.title(), type="default" if name == "user" else "password", autocomplete="off", **kept(name)
            )
        if not shared_server() and typed["url"].strip().lower().startswith("https:"):
            st.text_input("CA file", help="Its path, if the hospital signs its own certificates.", **kept("ca_file"))
            fields.append("ca_file")
    given = {name: typed.get(name, "") for name in ("url", "allow_http", *fields)}
    return partial(permitted_pacs, **given)
