"""Audit: what adapting did to the features."""

import streamlit as st

from flare_core.audit.data import STAGES
from flare_core.audit.projections import Method
from flare_core.tables.details import ACQUISITION
from flare_core.tables.provenance import of_slices
from flare_core.ui.audit_job import await_pictures
from flare_core.ui.audit_pictures import maps, panel
from flare_core.ui.case_dialog import opened_case
from flare_core.ui.runs import required_run
from flare_core.ui.shell import current_project
from flare_core.ui.slice_view import gallery
from flare_core.ui.steps import snapshot_with_my_site
from flare_core.workflows.pictures import DRIFT, PANELS, PROTOCOL, SEPARABILITY, SIMILARITY, Pictures, map_name

MAPS: tuple[Method, ...] = ("t-SNE", "UMAP", "PCA")

st.title("Audit", anchor=False)
view = required_run(current_project(), snapshot_with_my_site())
opened_case(view.project)
ready = Pictures(view.project, view.run.id).ready()
protocol = {detail.value: word for detail, word in ACQUISITION.items() if detail in view.snapshot.cohort.details}
colours = {"site": "site", "class": "class"} | protocol

with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    method = st.segmented_control("Map", MAPS, default="t-SNE", required=True, help="Alike cases lie close together.")
    colour_by = st.segmented_control(
        "Colour by", list(colours), default="site", required=True, format_func=lambda key: colours[key].title()
    )
    status = st.container()
maps(view, ready, method, colour_by)

st.subheader("Are the classes apart?", anchor=False, help="Kernel similarity of pairs of cases: the paper's figure 6.")
panel(view, ready, SIMILARITY)

st.subheader(
    "Can the sites still be told apart?", anchor=False, help="The AUC of a nearest-neighbour guess at the site."
)
panel(view, ready, SEPARABILITY)

if protocol:
    st.subheader("Does the protocol give the label away?", anchor=False)
    panel(view, ready, PROTOCOL)

if of_slices(view.snapshot.cohort):
    st.subheader(
        "Do the slices look alike?", anchor=False, help="A few slices of each site and class, drawn at random."
    )
    gallery(view)
else:
    st.subheader("Which features drift?", anchor=False, help="Cliff's delta, from -1 (always lower at my site) to 1.")
    panel(view, ready, DRIFT)

with status:
    awaited_maps = (map_name(each, stage) for each in ("PCA", method) for stage in STAGES)
    await_pictures(view, ready, frozenset([*PANELS, *awaited_maps]))
