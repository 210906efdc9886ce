"""Asking where many files are: in a folder that the server can read, or uploaded."""

from typing import IO

import streamlit as st

from flare_core.ui.text import plain
from flare_core.workflows.roots import offered_roots

OWN_FOLDER, SERVER_FOLDER, UPLOADED_FOLDER = "Folder on this computer", "Folder on the server", "Upload a folder"


def choose_source(question: str, loose_files: str) -> str:
    """Offer the ways that this server allows. Call it outside a form."""
    roots = offered_roots()
    sources = [*([] if roots == () else [SERVER_FOLDER if roots else OWN_FOLDER]), UPLOADED_FOLDER, loose_files]
    return st.segmented_control(question, sources, default=sources[0], required=True)


def ask_for_files(source: str, *, key: str) -> tuple[str, list[tuple[str, IO[bytes]]]]:
    """Return the path as it was typed, or the uploads with their names."""
    if source in (OWN_FOLDER, SERVER_FOLDER):
        path = st.text_input(f"Path of a folder or ZIP of {key}", help="The files are only read. Best for many files.")
        if roots := offered_roots():
            st.caption(f"It must lie under {plain(' or '.join(map(str, roots)))}.")
        return path, []
    files = st.file_uploader(
        f"A copy of the {key} is kept with the project.",
        accept_multiple_files="directory" if source == UPLOADED_FOLDER else True,
    )
    return "", [(file.name, file) for file in files or ()]
