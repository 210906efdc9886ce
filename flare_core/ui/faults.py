"""The one place where a fault becomes a message on the page."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.errors import FragmentHandledException

from flare_core.errors import InputError
from flare_core.ui.text import plain
from flare_core.workflows.failures import explain

UNEXPECTED = "Something went wrong in FLARE ({kind}). Your cases and labels are safe. Reload the page to go on."


def show_error(error: Exception) -> bool:
    """Explain a fault, or else show only its type: its text may hold patient data.

    Returns True, which tells `st.App` that the error has been shown.
    """
    message = explain(error) or UNEXPECTED.format(kind=type(error).__name__)
    st.error(plain(message), icon=":material/error:")
    return True


@contextmanager
def shown_errors() -> Iterator[None]:
    """Show a fault where it happens, and go on with the rest of the page. It also decorates callbacks."""
    try:
        yield
    except FragmentHandledException:
        raise  # It has been shown inside its fragment.
    except Exception as error:
        if not isinstance(error, InputError):
            logging.getLogger(__name__).error("A page stopped on an unexpected %s.", type(error).__name__)
        show_error(error)
