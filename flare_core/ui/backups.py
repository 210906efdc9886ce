"""Backing a project up, and restoring one, through the browser."""

import io
import re
import shlex
from datetime import date
from functools import partial

import streamlit as st

from flare_core.ui.faults import shown_errors
from flare_core.workflows.backup.layout import PATIENT_DATA, SUFFIX
from flare_core.workflows.backup.restoring import read_backup
from flare_core.workflows.backup.saving import backup_bytes, write_backup
from flare_core.workspace import Project

MOST_DOWNLOAD_BYTES = 10**9  # The server holds a download in memory.


def backup_download(project: Project) -> None:
    """Offer a project's backup, or for a large one, the command that writes it."""
    size = backup_bytes(project)
    file_name = "-".join([*re.findall(r"\w+", project.name), f"{date.today()}{SUFFIX}"])
    st.warning(PATIENT_DATA)
    st.markdown("Scans that FLARE only reads from your folders are not in it.")
    if size > MOST_DOWNLOAD_BYTES:
        st.markdown(f"At {size / 1e9:,.1f} GB it is too large for the browser. Where FLARE runs, type:")
        st.code(shlex.join(["flare", "backup", project.name, "--out", file_name]), language=None, wrap_lines=True)
        return
    st.download_button(
        f"Save the backup ({max(size / 1e6, 1):,.0f} MB)",
        partial(_content, project),
        file_name,
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )


def backup_upload() -> Project | None:
    """Take a backup, and return the project once it is restored."""
    file = st.file_uploader("A backup becomes a new project. None is replaced.", type=SUFFIX)
    if st.button("Restore it", type="primary", disabled=file is None) and file:
        with shown_errors(), st.spinner("Restoring"):
            return read_backup(file, file.name)
    return None


def _content(project: Project) -> bytes:
    file = io.BytesIO()
    write_backup(project, file)
    return file.getvalue()
