"""How far the labelling has come, and what is known of the model that follows it."""

import streamlit as st

from flare_core.tables.details import wrongly_segmented
from flare_core.ui.faults import shown_errors
from flare_core.ui.runs import latest_run
from flare_core.ui.scores import accuracy_sentence
from flare_core.ui.steps import link_to, page_file
from flare_core.ui.text import class_counts, counted, plain
from flare_core.workflows.labelling import advice_on_labels
from flare_core.workflows.reading.refreshing import awaits_confirmation, refresh_model
from flare_core.workflows.worker import ensure_worker
from flare_core.workspace import JobState, Project, Snapshot

POLL_S = 1.0


def label_progress(snapshot: Snapshot) -> None:
    """Show the counts by class, and how many more labels are worth giving."""
    cases = snapshot.cohort
    mine = cases.at(str(snapshot.my_site))
    learnt = cases.labels[mine & ~wrongly_segmented(cases)]
    counts = {name: int((learnt == index).sum()) for index, name in enumerate(cases.classes)}
    labelled = mine & (snapshot.labels >= 0)
    lines = [f"**{labelled.sum():,} of {counted(mine.sum(), 'case')} labelled**"]
    if any(counts.values()):
        lines.append(f"To learn from: {class_counts(counts)}.")
    if checked := (labelled & snapshot.held_out).sum():
        lines.append(f"Held out by the spot check: {checked:,}.")
    lines.append(f":gray[{plain(advice_on_labels(counts, left=int((mine & ~labelled).sum())))}]")
    if hidden := (snapshot.hidden_labels[mine] >= 0).sum():
        lines.append(f":gray[{counted(hidden, 'label')} hidden. A case that you label is no longer scored.]")
    st.markdown("  \n".join(lines))


@st.fragment(run_every=POLL_S)
def model_status(project: Project, *, blind: bool) -> None:
    """Say whether the model has caught up with the labels, and its accuracy unless the reader must stay `blind`."""
    with shown_errors():
        job, view = project.jobs.latest("adapt"), latest_run(project, project.snapshot())
        if job and job.active:
            ensure_worker("adapt")
            st.markdown(":gray[:material/progress_activity: The model is learning.]")
        elif awaits_confirmation(project):
            st.markdown("The sites' labels mean different things. No model is trained until you confirm that.")
            link_to("cases")
        elif view and not view.stale:
            st.markdown(":material/check: The model is up to date.")
        elif job and job.state is JobState.FAILED:
            st.markdown(f"**Not trained.** {plain(job.error)}")
        elif view:
            st.markdown("The model is stale.")
            link_to("adapt", "Adapt again")
        else:
            st.markdown(":gray[The model learns after each label.]")
        if blind:
            st.caption("The accuracy shows when you leave the spot check.")
        elif view:
            st.caption(accuracy_sentence(view))


def results_button(project: Project) -> None:
    """Go on to the results, with a model that knows every label."""
    if st.button("Results", shortcut="G", icon=":material/arrow_forward:"):
        refresh_model(project)
        st.switch_page(page_file("results"))
