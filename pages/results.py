"""Results: which of my patients are severe, and how far that can be trusted."""

import streamlit as st

from flare_core.methods.card import Basis
from flare_core.slices.weights import encoder_of
from flare_core.ui.case_dialog import opened_case
from flare_core.ui.dicom_results import site_dicom_results
from flare_core.ui.involvement import involvement_worklist
from flare_core.ui.reports import site_report_button
from flare_core.ui.runs import latest_run, required_run
from flare_core.ui.scores import held_out_scores, next_readings
from flare_core.ui.shell import current_project
from flare_core.ui.slice_view import slice_rows
from flare_core.ui.steps import link_to, snapshot_with_my_site
from flare_core.ui.text import plain
from flare_core.ui.trust_threshold import threshold_control
from flare_core.ui.worklist import downloads, new_cases, worklist
from flare_core.workflows.scans.intake import Intake
from flare_core.workflows.scans.listing import involvement_list

header = st.container(horizontal=True, vertical_alignment="center")
title = header.title("Results", anchor=False)
project, snapshot = current_project(), snapshot_with_my_site()
my_site = str(snapshot.my_site)
opened_case(project)

if by_involvement := involvement_list(snapshot):
    last = latest_run(project, snapshot)
    first = "Model" if last and last.outcome.card.basis is not Basis.LOCAL_ONLY else "Involvement"
    rank = header.segmented_control(
        "Rank by",
        ["Involvement", "Model"],
        default=first,
        required=True,
        format_func=lambda name: f"By {name.lower()}",
        label_visibility="collapsed",
    )
    if rank == "Involvement":
        with involvement_worklist(*by_involvement, Intake(project, my_site).record().names):
            site_dicom_results(project, my_site, last)
        if last is None:
            link_to("adapt", "Adapt, to see whether a model does better")
        st.stop()

view = required_run(project, snapshot)
trained, trial = view.outcome.card, view.outcome.trial
title.title(f"Results :gray[· {plain(trained.target)}]", anchor=False)
scans = Intake(project, trained.target).record()

verdict, control = st.columns([5, 3], gap="medium")
with verdict.container(gap="xxsmall"):
    st.markdown(f"**{trial.verdict(trained).finding}.** {trained.origin}")
    next_readings(view)
with control:
    card = threshold_control(view)
table = view.outcome.predictions(snapshot, card.threshold)
worklist(slice_rows(view, card, table) if encoder_of(card.feature_set) else table, card, scans.names)
with st.container(horizontal=True):
    downloads(view, table, card)
    site_report_button(view, card, table)
    site_dicom_results(project, card.target, view)

st.subheader("Accuracy at my site", anchor=False)
held_out_scores(view, card, table, len(scans.refused))
if baseline := trial.against_involvement(card):
    st.markdown(baseline)

with st.expander("Predict new cases"):
    new_cases(view, card)
link_to("audit")
