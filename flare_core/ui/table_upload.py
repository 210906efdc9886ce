"""From uploaded files to new sites or labels: read, ask, preview, add."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any
from uuid import uuid4

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from flare_core.tables import SUFFIXES, load_sheets
from flare_core.tables.building import gives_labels
from flare_core.ui.faults import shown_errors
from flare_core.ui.shell import reader_name
from flare_core.ui.state import remembered
from flare_core.ui.table_card import table_card
from flare_core.ui.table_draft import Draft
from flare_core.ui.table_plan import plan_preview
from flare_core.ui.text import counted, plain
from flare_core.workflows.importing import Plan, carry_out, classes_in_use, labels_earlier_cases, plan_import
from flare_core.workspace import Project, Snapshot


@dataclass
class _Upload:
    """One use of the uploader. Replacing it empties the uploader and frees the tables."""

    project_id: str
    key: str = field(default_factory=lambda: uuid4().hex)
    files: dict[str, Any] = field(default_factory=dict)
    plans: dict[str, Any] = field(default_factory=dict)


def upload_key(project: Project) -> str:
    """Return a key that changes whenever an upload has been added."""
    return _upload(project).key


def table_upload(project: Project, label: str) -> bool:
    """Show the uploader and all that follows from it. Return whether it holds any file."""
    upload = _upload(project)
    files = st.file_uploader(label, type=list(SUFFIXES), accept_multiple_files=True, key=upload.key)
    upload.files = {file.file_id: upload.files[file.file_id] for file in files if file.file_id in upload.files}
    if not files:
        upload.plans.clear()
        return False
    drafts, read = [], 0
    for file in files:
        with shown_errors():
            drafts += _chosen(remembered(upload.files, file.file_id, None, partial(_read, file)))
            read += 1
    with shown_errors():
        snapshot = project.snapshot() if project.sites() else None
        _cards(drafts, snapshot)
        if read < len(files):
            st.caption("Take the unreadable file out of the list above to go on.")
        elif drafts and all(draft.layout.ready for draft in drafts):
            _offer(project, upload, drafts, snapshot)
    return True


def _upload(project: Project) -> _Upload:
    if "upload" not in st.session_state or st.session_state["upload"].project_id != project.id:
        st.session_state["upload"] = _Upload(project.id)
    return st.session_state["upload"]


def _read(file: UploadedFile) -> list[Draft]:
    with st.spinner("Reading the table…"):
        sheets = load_sheets((file.name, file.getvalue()))
    return [Draft(f"{file.file_id}.{index}", sheet) for index, sheet in enumerate(sheets)]


def _chosen(workbook: list[Draft]) -> list[Draft]:
    if len(workbook) == 1:
        return workbook
    tabs = [draft.sheet.tab for draft in workbook]
    title = f"Which sheets of {plain(workbook[0].sheet.file)} should be read?"
    chosen = st.multiselect(title, tabs, default=tabs, key=f"{workbook[0].key}.sheets")
    return [draft for draft in workbook if draft.sheet.tab in chosen]


def _cards(drafts: list[Draft], snapshot: Snapshot | None) -> None:
    tables = [(draft.sheet, draft.layout) for draft in drafts]
    relabels = all(labels_earlier_cases(*table, snapshot) for table in tables)
    earlier_sites = snapshot.cohort.site_names if snapshot and relabels else ()
    for draft, table in zip(drafts, tables, strict=True):
        of_others = (other.layout.classes for other in drafts if other is not draft and other.layout.classes)
        with st.container(border=True):
            table_card(
                draft,
                other_classes=classes_in_use(snapshot) or next(of_others, ()),
                earlier_sites=earlier_sites,
                of_labels=relabels or gives_labels(table, tables),
            )


def _offer(project: Project, upload: _Upload, drafts: list[Draft], snapshot: Snapshot | None) -> None:
    def work_out() -> Plan:
        with st.spinner("Checking the cases…"):
            return plan_import([(draft.sheet, draft.layout) for draft in drafts], snapshot)

    inputs = ([(draft.key, draft.layout) for draft in drafts], snapshot and snapshot.revision)
    settled_positive = snapshot.cohort.positive if snapshot and classes_in_use(snapshot) else None
    plan, place = plan_preview(remembered(upload.plans, "plan", inputs, work_out), drafts, settled_positive)
    cohort = plan.cohort
    what = counted(len(cohort), "label") if plan.labels_only else counted(len(cohort.site_names), "site")
    undecided = len(cohort.classes) > 1 and not (cohort.positive or settled_positive)
    if place.button(f"Add {what}", type="primary", icon=":material/add:", disabled=undecided or not len(cohort)):
        carry_out(plan, project, who=reader_name())
        del st.session_state["upload"]
        st.toast(f"Added {what}.", icon=":material/check:")
        st.rerun()
