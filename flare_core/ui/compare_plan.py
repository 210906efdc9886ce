"""Choosing, starting and following a comparison."""

from pathlib import Path

import streamlit as st

from flare_core.evaluation.comparison.plan import (
    DEFAULT_METHODS,
    MOST_PARTITIONS,
    STUDY_SUMMARIES,
    Plan,
    Protocol,
    Study,
)
from flare_core.methods.registry import FOR_FEATURES, METHODS, MOST_SEED, default_method
from flare_core.ui.jobs import job_ending
from flare_core.ui.text import counted, plain
from flare_core.workflows.comparing.record import Comparison
from flare_core.workflows.comparing.running import PLAN, Session, duration, known_cases
from flare_core.workspace import Job, Project, Snapshot

PROTOCOL_NAMES = {
    Protocol.BALANCED: "Balanced 30/70",
    Protocol.IMBALANCED: "Imbalanced 30/70",
    Protocol.SHOTS: "Few labels",
}
PROTOCOL_HELP = (
    "30/70: train on 30% of my site's labels and test on the rest; balanced tests equally many of each class. "
    "Further studies use the first that is chosen."
)


def plan_controls(project: Project, target: str, last: Comparison | None) -> Plan:
    """Show the settings, as they were for the last comparison."""
    usual = tuple(dict.fromkeys([*DEFAULT_METHODS, default_method(project.cohort())]))
    was, key = last.plan if last else Plan(target=target, methods=usual), f"compare {project.id}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        protocols = st.pills(
            "Protocols",
            list(Protocol),
            selection_mode="multi",
            default=was.protocols,
            format_func=PROTOCOL_NAMES.__getitem__,
            help=PROTOCOL_HELP,
            key=f"{key} protocols",
        )
        shots = st.number_input(
            "Labels a class",
            1,
            value=was.shots,
            width=150,
            key=f"{key} shots",
            disabled=Protocol.SHOTS not in protocols,
        )
        partitions = st.number_input(
            "Partitions",
            2,
            MOST_PARTITIONS,
            was.partitions,
            width=150,
            key=f"{key} partitions",
            help="How often my site's labels are split anew, at random.",
        )
        seed = st.number_input("Seed", 0, MOST_SEED, was.seed, width=150, key=f"{key} seed")
    methods = st.multiselect(
        "Methods",
        FOR_FEATURES,
        was.methods,
        format_func=lambda name: METHODS[name].title,
        key=f"{key} methods",
    )
    st.caption("Further studies, with their place in the FLARE paper")
    columns = st.columns(2)
    studies = [
        study
        for number, (study, summary) in enumerate(STUDY_SUMMARIES.items())
        if columns[2 * number // len(Study)].checkbox(summary, study in was.studies, key=f"{key} {study}")
    ]
    return Plan(
        target=target,
        protocols=tuple(protocol for protocol in Protocol if protocol in protocols),
        shots=shots,
        partitions=partitions,
        methods=tuple(methods),
        studies=tuple(studies),
        seed=seed,
    )


def start_button(project: Project, snapshot: Snapshot, plan: Plan, job: Job | None) -> None:
    """Say what a plan will cost, and offer to start it."""
    file = project.comparison_file
    changed_ns = file.stat().st_mtime_ns if file.exists() else 0
    trainings, seconds, resumes, notes = _cost(snapshot, plan, repr(plan), snapshot.fingerprint, file, changed_ns)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Resume" if resumes else "Compare", type="primary", width=160):
            project.jobs.submit("compare", "compare", PLAN.dump_python(plan, mode="json"))
            st.rerun()
        st.caption(f"{counted(trainings, 'training')} to do, in {duration(seconds)}." if seconds else "All is trained.")
    if notes:
        st.caption("  \n".join(map(plain, notes)))
    job_ending(job, "The comparison was cancelled. What was finished is kept.")


@st.cache_data(max_entries=8, show_spinner=False)
def _cost(
    _snapshot: Snapshot, _plan: Plan, plan: str, data: str, file: Path, changed_ns: int
) -> tuple[int, float, bool, list[str]]:
    session = Session(known_cases(_snapshot), _plan, file)
    return len(session.waiting), session.seconds_left, session.resumes, session.notes
