"""The buttons that save a report. A report is written only when it is asked for."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from flare_core.methods.card import Card
from flare_core.ui.audit_job import await_pictures
from flare_core.ui.report_case import case_report
from flare_core.ui.report_site import site_report
from flare_core.ui.runs import RunView
from flare_core.workflows.pictures import ALL_PICTURES, Pictures
from flare_core.workspace import Project, Snapshot

ASKED = "site report asked for"
ICON = ":material/description:"


def site_report_button(view: RunView, card: Card, table: pd.DataFrame) -> None:
    """Offer the site report. If the audit's pictures are not drawn yet, the first press has them drawn."""
    ready, asked = Pictures(view.project, view.run.id).ready(), st.session_state.get(ASKED) == view.key
    if ready == ALL_PICTURES:
        name = f"site-report-run-{view.run.id}{'-stale' * view.stale}.html"
        _offer("Save the site report", partial(site_report, view, card), name, urge=asked)
    elif asked:
        await_pictures(view, ready, frozenset())
    else:
        st.button(
            "Prepare the site report",
            icon=ICON,
            help="Draws the audit's pictures for it. The report names no patient.",
            on_click=st.session_state.update,
            args=[{ASKED: view.key}],
        )


def case_report_button(project: Project, snapshot: Snapshot, view: RunView | None, row: int) -> None:
    """Offer a case's report. The file's name is part of a URL, so it holds no id."""
    _offer("Case report", partial(case_report, project, snapshot, view, row), f"case-report-{row + 1}.html")


def _offer(label: str, content: Callable[[], bytes], name: str, *, urge: bool = False) -> None:
    st.download_button(
        label, content, name, "text/html", on_click="ignore", icon=ICON, type="primary" if urge else "secondary"
    )
