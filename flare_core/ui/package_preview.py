"""What a site package holds, and the dialog that saves one."""

import pandas as pd
import streamlit as st

from flare_core.exchange.package_contents import CAUTION, NEVER, by_reason, contents
from flare_core.tables.files import PACKAGE_SUFFIX
from flare_core.tables.names import words
from flare_core.tables.package import Package
from flare_core.ui.faults import shown_errors
from flare_core.ui.text import plain
from flare_core.workflows.sharing import pack_site
from flare_core.workspace import Project, Site

FIRST_ROWS, TABLE_PX = 20, 250


def package_contents(package: Package) -> None:
    """List what a package holds, with every feature's name and its first rows on request."""
    cases = package.cohort
    st.markdown("\n".join(f"- **{plain(title)}:** {plain(text)}" for title, text in contents(package)))
    with st.expander("Every feature, with the first cases"):
        first = cases.features[:FIRST_ROWS]
        values = pd.DataFrame(first.T, columns=[f"Case {row + 1}" for row in range(len(first))])
        names = pd.DataFrame({"Feature": cases.feature_names, "View": cases.views})
        st.dataframe(pd.concat([names, values], axis=1), hide_index=True, height=TABLE_PX)


@st.dialog("Share this site", width="medium")
def share_site(project: Project, site: Site) -> None:
    """Show what a site's package would hold, and offer it."""
    with shown_errors():
        own = "" if site.name in project.cohort().unnamed_sites else site.name  # A file's name may be a patient's.
        name = st.text_input("The site's name for your partner", own, placeholder="Such as your hospital's name")
        with st.spinner("Packing…"):
            packed = pack_site(project, site.name, name=name)
        package_contents(packed.package)
        if site.hidden:
            st.caption("Hidden labels are included.")
        if withheld := by_reason(packed.withheld):
            st.markdown("**Left out**\n" + "\n".join(f"- {plain(sentence)}" for sentence in withheld))
        st.caption(f"{NEVER} {CAUTION}")
        shared = packed.package.cohort
        stem = "" if shared.unnamed_sites else "-".join(words(shared.sites[0]))
        st.download_button(
            "Save the package",
            packed.content,
            (stem or "partner") + PACKAGE_SUFFIX,
            type="primary",
            icon=":material/download:",
            on_click="ignore",
        )
