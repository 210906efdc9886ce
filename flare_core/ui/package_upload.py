"""From a partner's site package to new sites: read, preview, add."""

import streamlit as st

from flare_core.tables.classes import match_class
from flare_core.tables.files import PACKAGE_SUFFIX
from flare_core.tables.package import Package
from flare_core.ui.faults import shown_errors
from flare_core.ui.package_preview import package_contents
from flare_core.ui.shell import reader_name
from flare_core.ui.state import remembered
from flare_core.ui.text import counted, plain
from flare_core.workflows.importing import classes_in_use
from flare_core.workflows.sharing import add_package
from flare_core.workspace import Project

READ, ADDED = "package read", "packages added"


def package_upload(project: Project) -> None:
    """Show the uploader and all that follows from it."""
    added = st.session_state.get(ADDED, 0)
    file = st.file_uploader(
        "A partner's site package. They make it with **Share** on their Cases page, or with `flare pack`.",
        type=PACKAGE_SUFFIX,
        key=f"package {project.id} {added}",
    )
    if file is None:
        st.session_state.pop(READ, None)
        return
    with shown_errors():
        package = remembered(st.session_state, READ, file.file_id, lambda: Package.read((file.name, file.getvalue())))
        package_contents(package)
        sites = package.cohort.site_names
        with st.container(horizontal=True):
            name = st.text_input("Call the site", sites[0], width=300, key=file.file_id) if len(sites) == 1 else ""
            groups = _groups(project, package, file.file_id)
        what = counted(len(sites), "site")
        if st.button(f"Add {what}", type="primary", icon=":material/add:", key="add package", disabled=groups is None):
            add_package(project, package, origin=file.name, name=name, groups=groups, who=reader_name())
            st.session_state[ADDED] = added + 1
            st.toast(f"Added {what}.", icon=":material/check:")
            st.rerun()


def _groups(project: Project, package: Package, key: str) -> dict[str, str] | None:
    """Ask what each class that the project lacks counts as. Return None until all are answered."""
    own = classes_in_use(project.snapshot() if project.sites() else None)
    foreign = [name for name in package.cohort.classes if own and not match_class(own, name)]
    answers = {
        name: st.selectbox(f"“{plain(name)}” counts as", (*own, name), index=None, width=200, key=f"{key} {name}")
        for name in foreign
    }
    groups = {name: answer for name, answer in answers.items() if answer}
    return groups if len(groups) == len(foreign) else None
