"""What should be known about the sites together, before anything is learnt from them."""

from collections import Counter

import streamlit as st

from flare_core.cohort import Cohort
from flare_core.evaluation.independence import site_warnings
from flare_core.tables.details import UNREADABLE, Detail
from flare_core.ui.state import bound, remembered
from flare_core.ui.text import counted, plain
from flare_core.workspace import Meaning, Project, Site

MOST_WARNINGS = 3


def meaning_check(project: Project, sites: list[Site]) -> None:
    """Ask the user to confirm that sites whose labels mean different things may be used together."""
    if not project.meanings_differ():
        return
    confirmed = project.meanings_confirmed()
    if not confirmed:
        stated = "; ".join(f"{site.meaning} at {site.name}" for site in sites if site.meaning != Meaning.NOT_STATED)
        st.warning(
            f"**The labels mean different things:** {plain(stated)}. A patient can be severe by one measure and mild "
            "by another, so a partner's labels may mislead the model. Adapt waits until you confirm."
        )
    st.checkbox(
        "The labels mean different things, and I want to use these sites together",
        **bound(f"meanings_confirmed.{project.id}", confirmed, project.confirm_meanings),
    )


def independence_check(project: Project, sites: list[Site]) -> None:
    """Name repeated cases, sites that are too small, and features that do not match between tables."""
    snapshot = project.snapshot()
    warnings = remembered(st.session_state, "warnings", snapshot.fingerprint, lambda: _warnings(snapshot.cohort))
    on_their_rows = {note for site in sites for note in site.notes}
    if found := [*warnings, *(note for note in snapshot.cohort.notes if note not in on_their_rows)]:
        lines = [f"- {plain(warning)}" for warning in found]
        st.warning("\n".join(lines[:MOST_WARNINGS]), title="Worth checking")
        if rest := lines[MOST_WARNINGS:]:
            st.expander(f"{len(rest):,} more to check").markdown("\n".join(rest))


def _warnings(cohort: Cohort) -> list[str]:
    unread = Counter(cohort.sites[cohort.detail(Detail.FLAGS) == UNREADABLE])
    lost = [f"{counted(count, 'file')} of {site} could not be read: see its Notes." for site, count in unread.items()]
    return [*lost, *site_warnings(cohort)]
