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

title = st.title("Results", anchor=False)
project, snapshot = current_project(), snapshot_with_my_site()
my_site = str(snapshot.my_site)
opened_case(project)

if by_involvement := involvement_list(snapshot):
    last = latest_run(project, snapshot)
    first = "Model" if last and last.outcome.card.basis is not Basis.LOCAL_ONLY else "Involvement"
    if st.segmented_control("Rank by", ["Involvement", "Model"], default=first, required=True) == "Involvement":
        involvement_worklist(*by_involvement, Intake(project, my_site).record().names)
        link_to("adapt", "Adapt scores this rule beside the model")
        st.stop()

view = required_run(project, snapshot)
trained, trial = view.outcome.card, view.outcome.trial
title.title(f"Results :gray[· {plain(trained.target)}]", anchor=False)
scans = Intake(project, trained.target).record()

cases, controls = st.columns([7, 2] if by_involvement else [5, 3], gap="medium")
with controls:
    st.markdown(f"{trained.origin} **{trial.verdict(trained).finding}.**")
    card = threshold_control(view)
    table = view.outcome.predictions(snapshot, card.threshold)
    downloads(view, table, card)
    with st.container(horizontal=True):
        site_report_button(view, card, table)
        site_dicom_results(view, card, table)
    next_readings(view)
with cases:
    worklist(slice_rows(view, card, table) if encoder_of(card.feature_set) else table, card, scans.names)

st.subheader("Accuracy at my site", anchor=False)
held_out_scores(view, card, table, len(scans.refused))
if baseline := trial.against_involvement(card):
    st.markdown(baseline)

with st.expander("Predict new cases"):
    new_cases(view, card)
link_to("audit")
