"""The case to read, with a key for each answer."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from flare_core.errors import InputError
from flare_core.ui.case_view import case_name, case_view, row_of, wrong_masks_button
from flare_core.ui.faults import shown_errors
from flare_core.ui.keys import ANSWER, NOTE
from flare_core.ui.opinion import opinion
from flare_core.ui.runs import latest_run
from flare_core.ui.shell import current_project, reader_name
from flare_core.ui.text import counted, plain
from flare_core.workflows.reading.desk import Desk, Turn
from flare_core.workflows.reading.waiting import Mode, among, skipped
from flare_core.workspace import Project, Snapshot
from flare_core.workspace.readings import MOST_NOTE_CHARACTERS

MODE, DESK, LAST, UNSENT = "mode", "desk", "last answer", "unsent notes"
VIEWER_PX = 600
CLASS_KEYS = "1234567890"
PURPOSES = {
    Mode.SUGGESTED: "Chosen to teach the model most.",
    Mode.SPOT_CHECK: "Drawn at random, to measure the model. It never learns from these.",
    Mode.QUEUED: "Queued by you or a colleague.",
    Mode.SECOND_LOOK: "The readers disagree, or the model doubts the label. Read it afresh.",
    Mode.SECOND_READING: "A colleague has read this one. Their label shows after yours.",
}
NONE_LEFT = {
    Mode.SUGGESTED: "No case is left to suggest.",
    Mode.SPOT_CHECK: "No unlabelled case is left to draw.",
    Mode.QUEUED: "No case is queued. Draw a lasso on a map of the Audit page, or queue a case from Results.",
    Mode.SECOND_LOOK: "No label waits for a second look.",
    Mode.SECOND_READING: "No colleague has labelled a case that you have not seen. Each reader gives their own name "
    "in the sidebar.",
}


def mode_control() -> Mode:
    """Let the reader choose where the cases come from."""
    names = [mode.value for mode in Mode]
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = st.segmented_control(
            "Cases", names, default=names[0], required=True, key=MODE, bind="query-params", label_visibility="collapsed"
        )
        after = names[(names.index(chosen) + 1) % len(names)]
        st.button("Switch", type="tertiary", shortcut="M", on_click=st.session_state.update, args=[{MODE: after}])
    return Mode(chosen)


def deal(project: Project, snapshot: Snapshot, mode: Mode) -> Desk:
    """Return this tab's desk, with a case on it if any waits."""
    desk = _desk(project, str(snapshot.my_site))
    if desk.turn and not among(snapshot, [desk.turn.case_id]).any():
        desk.turn = None
    view = latest_run(project, snapshot) if mode is Mode.SECOND_LOOK else None
    desk.deal(snapshot, mode, view.outcome.doubted if view and view.outcome.card.target == desk.site else ())
    return desk


def present_case(desk: Desk, snapshot: Snapshot, mode: Mode) -> None:
    """Show the case under its name, or why there is none."""
    if desk.turn is None:
        st.info(NONE_LEFT[mode])
        if passed := skipped(desk.project, snapshot, desk.who):
            st.button(f"Read the {counted(len(passed), 'case')} that you skipped", on_click=read_now, args=[passed])
        return
    row = _row(snapshot, desk.turn.case_id)
    purpose = PURPOSES[mode] if desk.turn.dealt or mode is Mode.QUEUED else "Undone: answer it again."
    with st.container(key="present_case"):
        st.markdown(f"{case_name(desk.project, snapshot, row, blind=True)} :gray[· {plain(desk.site)} · {purpose}]")
    case_view(
        desk.project,
        snapshot,
        row,
        key="room",
        height_px=VIEWER_PX,
        then=(desk.site, desk.upcoming) if desk.upcoming else None,
    )


def answer_keys(desk: Desk, snapshot: Snapshot, mode: Mode) -> None:
    """Show the buttons. Each belongs to one turn, so none can be pressed for a case that has gone."""
    turn, classes = desk.turn, snapshot.cohort.classes
    key = f"{id(desk)}.{turn and turn.number}"
    with st.container(horizontal=len(classes) > 4, gap="xsmall"):
        for index, name in enumerate(classes):
            st.button(
                plain(name),
                type="primary",
                shortcut=CLASS_KEYS[index : index + 1] or None,
                width="content" if len(classes) > 4 else "stretch",
                disabled=not turn,
                key=f"{ANSWER}.{(index + 1) % 10}.{index}.{key}",
                on_click=_answer,
                args=(desk, turn, name, f"{NOTE}.{key}"),
            )
    with st.container(gap="xsmall"):
        with st.container(horizontal=True, gap="xsmall"):
            skip = partial(_answer, desk, turn, None, f"{NOTE}.{key}") if turn else None
            st.button("Skip", shortcut="S", width="stretch", disabled=not turn, key=f"skip.{key}", on_click=skip)
            st.button(
                "Undo",
                shortcut="U",
                width="stretch",
                disabled=not desk.given,
                key=f"undo.{len(desk.given)}.{key}",
                on_click=_undo,
                args=(desk, mode),
            )
        st.container(key=NOTE).text_input(
            "Note",
            st.session_state[UNSENT].get(turn and turn.case_id, ""),
            placeholder="N: a note with this answer",
            max_chars=MOST_NOTE_CHARACTERS,
            disabled=not turn,
            label_visibility="collapsed",
            key=f"{NOTE}.{key}",
            on_change=_keep_note,
            args=(turn, f"{NOTE}.{key}"),
        )
        if turn:
            wrong_masks_button(desk.project, snapshot, _row(snapshot, turn.case_id), key="room")
        if mode is Mode.QUEUED and (waiting := len(desk.project.queued(desk.site))):
            st.button(f"Empty the queue of {waiting:,}", type="tertiary", on_click=_empty_queue, args=[desk])
    with st.container(key="last_answer"):
        st.markdown(st.session_state.get(LAST) or f":gray[Each answer is saved at once, as {plain(desk.who)}.]")


@shown_errors()
def read_now(case_ids: Sequence[str]) -> None:
    """Put cases of my site before the reader. Call it in a callback."""
    project = current_project()
    _desk(project, str(project.my_site())).fetch(case_ids)
    st.session_state[MODE] = Mode.QUEUED.value


def _desk(project: Project, site: str) -> Desk:
    desk: Desk | None = st.session_state.get(DESK)
    if desk is None or (desk.project.id, desk.site, desk.who) != (project.id, site, reader_name()):
        if desk:
            desk.turn = desk.upcoming = None
        context = get_script_run_ctx()
        tab = context.session_id if context else ""
        desk = Desk(project, site, reader_name(), lambda: runtime.get_instance().is_active_session(tab))
        st.session_state.update({DESK: desk, LAST: "", UNSENT: {}})
    return desk


def _row(snapshot: Snapshot, case_id: str) -> int:
    if (row := row_of(snapshot.cohort, str(snapshot.my_site), case_id)) is None:
        raise InputError("This case is no longer in the project.")
    return row


def _keep_note(turn: Turn | None, key: str) -> None:
    """A note waits with its case while the reader is in another mode."""
    if turn and turn == st.session_state[DESK].turn:
        st.session_state[UNSENT][turn.case_id] = st.session_state[key]


@shown_errors()
def _answer(desk: Desk, turn: Turn, label: str | None, note_key: str) -> None:
    project, before = desk.project, desk.project.snapshot()
    view = latest_run(project, before)  # It cannot have learnt from this answer yet.
    if desk.answer(turn, label, st.session_state.get(note_key, "").strip()):
        row = _row(before, turn.case_id)
        st.session_state[UNSENT].pop(turn.case_id, None)
        name = case_name(project, before, row, blind=True)
        said = f"{name}: " + (f"saved as **{plain(label)}**." if label else "skipped.")
        st.session_state[LAST] = said
        if label:
            st.session_state[LAST] = f"{said} {opinion(project, before, view, row, turn.mode)}"


@shown_errors()
def _undo(desk: Desk, mode: Mode) -> None:
    if undone := desk.undo(mode):
        snapshot = desk.project.snapshot()
        name = case_name(desk.project, snapshot, _row(snapshot, undone.case_id), blind=True)
        st.session_state[LAST] = f"{name}: your answer is undone."
        st.session_state[UNSENT][undone.case_id] = undone.note


@shown_errors()
def _empty_queue(desk: Desk) -> None:
    desk.project.empty_queue(desk.site)
    desk.turn = None
