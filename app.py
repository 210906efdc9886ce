"""The entry point: `streamlit run app.py`."""

import streamlit as st

from flare_core.ui import server, shell, slice_routes, viewer_routes
from flare_core.ui.faults import show_error
from flare_core.ui.steps import page_file


def start() -> None:
    st.switch_page(page_file("cases"))


def main() -> None:
    # No icons: Streamlit would fetch a page's icon from Google, to show it in the browser tab.
    pages = [
        st.Page(start, title="FLARE", default=True, visibility="hidden"),  # A default page has no path of its own.
        st.Page(page_file("cases"), title="Cases"),
        st.Page(page_file("label"), title="Label"),
        st.Page(page_file("adapt"), title="Adapt"),
        st.Page(page_file("results"), title="Results"),
        st.Page(page_file("audit"), title="Audit"),
        st.Page(page_file("compare"), title="Compare"),
    ]
    shell.run(st.navigation(pages))


# Given a script instead of a callable, Streamlit would run a deep-linked file of pages/ without the shell.
app = st.App(
    main,
    routes=[*viewer_routes.ROUTES, *slice_routes.ROUTES],
    middleware=server.guards(),
    lifespan=server.lifespan,
    on_script_error=show_error,
)
