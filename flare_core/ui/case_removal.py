"""Deleting the opened case."""

import streamlit as st

from flare_core.ui.faults import shown_errors
from flare_core.ui.opening import close
from flare_core.ui.text import counted
from flare_core.workflows.removing.cases import remove_case
from flare_core.workspace import Project


def remove_case_button(project: Project, site: str, case_id: str) -> None:
    """Offer to delete a case, and ask first. It is a popover, since a dialog cannot open another."""
    key = f"delete.{project.id}.{site}.{case_id}"
    question = st.popover("Delete", icon=":material/delete:", type="tertiary", key=key, on_change="rerun")
    if not question.open:
        return
    with question, st.container(width=380):
        st.markdown(
            "This case will be erased with its labels, its pictures and any copy of its scan that FLARE keeps. "
            "Your own files and earlier backups stay. This cannot be undone."
        )
        if runs := project.removal(site).runs:
            st.warning(f"{counted(runs, 'saved result')} will go with it. Adapt again afterwards.")
        if st.button("Delete the case", type="primary", key=f"{key}.go"):
            with shown_errors():
                with st.spinner("Deleting"):
                    remove_case(project, site, case_id)
                close()
                st.toast("The case has been deleted.", icon=":material/check:")
                st.rerun()
