"""Cases: add sites from tables, CT scans or slice images, and mark one as my site."""

import streamlit as st

from flare_core.ui.adding import add_more, add_sites
from flare_core.ui.class_editor import class_editor
from flare_core.ui.faults import shown_errors
from flare_core.ui.my_site import my_site_panel
from flare_core.ui.projects import switch_to_demo
from flare_core.ui.scan_intake import intakes_under_way
from flare_core.ui.scan_site import measured_sites
from flare_core.ui.shell import current_project
from flare_core.ui.site_checks import independence_check, meaning_check
from flare_core.ui.site_list import site_list
from flare_core.ui.slice_intake import slices_under_way

project = current_project()
sites = project.sites()

st.title("Cases", anchor=False)
under_way = False
with shown_errors():
    under_way = slices_under_way(project) | intakes_under_way(project)
if sites:
    add_more(project)
    with st.container(border=True):
        my_site_panel(project, sites)
    meaning_check(project, sites)
    with shown_errors():  # A site whose features are damaged can still be removed below.
        independence_check(project, sites)
    st.subheader(
        "Sites",
        anchor=False,
        help="Say what each site's labels mean: the patient's clinical status, or a grade read from the CT.",
    )
    site_list(project, sites)
    class_editor(project)
    measured_sites(project)
elif not under_way:
    st.markdown("Add the cases of your hospital and its partners. They stay on the computer that runs FLARE.")
    if not add_sites(project):
        st.subheader("Nothing at hand?", anchor=False)
        st.markdown("The demo has three synthetic sites, in a project of its own. It needs no download.")
        st.button("Open the demo", icon=":material/science:", on_click=switch_to_demo)
