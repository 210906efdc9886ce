"""One case as a reader sees it: its scan or slice, or else its features. Nothing here gives a grade away."""

from collections.abc import Mapping

import numpy as np
import streamlit as st

from flare_core.cohort import Cohort
from flare_core.tables.details import wrongly_segmented
from flare_core.tables.provenance import of_slices
from flare_core.ui.faults import shown_errors
from flare_core.ui.feature_card import feature_card
from flare_core.ui.slice_view import slice_picture
from flare_core.ui.text import plain
from flare_core.ui.viewer import ct_viewer, has_scan
from flare_core.workflows.images.store import picture_name
from flare_core.workflows.reading.refreshing import refresh_model
from flare_core.workflows.scans.intake import Intake
from flare_core.workspace import Project, Snapshot


def row_of(cases: Cohort, site: str, case_id: str) -> int | None:
    """Return where a case is among some cases, if it is."""
    return next(map(int, np.flatnonzero((cases.sites == site) & (cases.case_ids == case_id))), None)


def case_name(project: Project, snapshot: Snapshot, row: int, *, blind: bool = False) -> str:
    """Return Markdown that names a case as the local user knows it. `blind` hides a path that may hold its label."""
    has_outcome = max(snapshot.hidden_labels[row], snapshot.imported_labels[row]) >= 0
    names = Intake(project, snapshot.cohort.sites[row]).record().names
    name, rest = name_parts(snapshot.cohort, row, names, blind=blind and has_outcome)
    return f"**{name}**{rest}"


def name_parts(cases: Cohort, row: int, names: Mapping[str, str], *, blind: bool) -> tuple[str, str]:
    """Return Markdown for a case's name, and for what follows it. `names` are those of its site's scans."""
    case_id, patient = cases.case_ids[row], cases.patients[row]
    if blind and of_slices(cases):
        return f"Slice {picture_name(case_id)[:5]}", ""
    if case_id in names or patient == case_id:
        return plain(names.get(case_id, case_id)), ""
    return plain(case_id), f" :gray[· {'patient ' * ('patient' not in patient.casefold())}{plain(patient)}]"


def case_view(
    project: Project, snapshot: Snapshot, row: int, *, key: str, height_px: int, then: tuple[str, str] | None
) -> None:
    """Show a case. `then` is the site and id of the one to load ahead."""
    site, case_id = snapshot.cohort.sites[row], snapshot.cohort.case_ids[row]
    with shown_errors():
        if has_scan(project, site, case_id):
            ct_viewer(project, site, case_id, key=f"{key} viewer", preload=then, height_px=height_px)
        elif of_slices(snapshot.cohort):
            slice_picture(project, site, case_id, height_px=height_px)
        else:
            feature_card(snapshot, row)


def wrong_masks_button(project: Project, snapshot: Snapshot, row: int, *, key: str) -> None:
    """Let the reader say that a scan's segmentation is wrong, or take that back."""
    site, case_id = snapshot.cohort.sites[row], snapshot.cohort.case_ids[row]
    wrong = bool(wrongly_segmented(snapshot.cohort)[row])
    if wrong or has_scan(project, site, case_id):
        st.button(
            "Remove the mark" if wrong else "Segmentation is wrong",
            shortcut="X",
            width="stretch",
            key=f"{key} masks {site} {case_id} {wrong}",
            on_click=_mark,
            args=(project, site, case_id, not wrong),
        )
    if wrong:
        st.caption("Marked as wrongly segmented: no model learns from it, and its prediction is flagged.")


@shown_errors()
def _mark(project: Project, site: str, case_id: str, wrong: bool) -> None:
    project.set_wrong_masks(site, case_id, wrong)
    refresh_model(project)
