"""Adding slice images: say where they are, check what was found, encode."""

import streamlit as st

from flare_core.slices.weights import DEFAULT_ENCODER, OFFERED_ENCODERS
from flare_core.tables.classes import find_classes, match_class
from flare_core.ui.faults import shown_errors
from flare_core.ui.file_sources import ask_for_files, choose_source
from flare_core.ui.jobs import job_ending, job_progress
from flare_core.ui.table_plan import show_notes
from flare_core.ui.text import class_counts, counted, plain
from flare_core.workflows.images import intake
from flare_core.workflows.images.reading import Listing
from flare_core.workflows.images.store import SliceStore
from flare_core.workflows.roots import permitted_path, shared_server
from flare_core.workspace import Job, Project

NO_LABEL = "no label"
NO_PATIENTS = (
    "Each slice counts as a patient of its own, unless it is DICOM. If some patients have several, name them in a "
    "labels.csv, or the scores will be too high."
)
ENCODER_HELP = (
    "The pretrained network that reads the slices. It is fetched once from the model hub; no image leaves this "
    "computer. Without the internet, type the path of a folder with its config.json and model.safetensors."
)


def slice_form(project: Project) -> None:
    """Ask for a site's name and its slices."""
    st.caption(
        "PNG, JPEG or single DICOM images, in a subfolder for each class or with a labels.csv (file, label, patient). "
        "One site at a time."
    )
    source = choose_source("Where are the slices?", "Upload a ZIP or images")
    with st.form(f"slices.{project.id}.{len(SliceStore.all(project))}", border=False):  # A new key frees the uploads.
        path, uploads = ask_for_files(source, key="slices")
        with st.container(horizontal=True):
            site = st.text_input("Site name", max_chars=80, width=400)
            encoder = intake.encoder_in_use(project) or st.selectbox(
                "Encoder",
                list(OFFERED_ENCODERS),
                format_func=lambda name: OFFERED_ENCODERS.get(name, name),
                accept_new_options=not shared_server(),
                width=300,
                help=ENCODER_HELP,
            )
        if st.form_submit_button("Look for slices", type="primary"):
            with shown_errors():
                place = str(permitted_path(path)) if path.strip() else ""
                intake.begin(project, site, place, uploads, encoder or DEFAULT_ENCODER)
                st.rerun()


def slices_under_way(project: Project) -> bool:
    """Show the running job, or else each site that waits for the user. Return whether there is any."""
    job = project.jobs.latest("slices")
    if job and job.active:
        with st.container(border=True):
            st.markdown(f"**{plain(job.arguments['site'])}** :gray[· you may leave this page]")
            _follow(project, job.id)
        return True
    waiting = [store for store in SliceStore.all(project) if (record := store.record()) and record.place]
    for store in waiting:
        with st.container(border=True):
            _preview(store, job if job and job.arguments["site"] == store.site else None)
    return bool(waiting)


@st.fragment(run_every=0.5)
def _follow(project: Project, job_id: int) -> None:
    job_progress(project, job_id)


def _preview(store: SliceStore, job: Job | None) -> None:
    key, groups = f"{store.project.id}.{store.site}", None
    st.markdown(f"**{plain(store.site)}**")
    job_ending(job, "Stopped. The slices that were already encoded will not be encoded again.")
    with shown_errors():
        found = intake.listing(store, {})
        groups = _summary(store.project, found, key)
    with st.container(horizontal=True):
        if groups is not None:
            st.button(
                f"Add {counted(len(found.described), 'slice')}",
                type="primary",
                key=f"encode.{key}",
                disabled=None in groups.values(),
                on_click=_add,
                args=(store, groups),
            )
        st.button("Discard", key=f"discard slices.{key}", on_click=store.discard)


@shown_errors()
def _add(store: SliceStore, groups: dict[str, str | None]) -> None:
    store.project.jobs.submit("slices", "measure", {"site": store.site, "groups": groups})


def _summary(project: Project, found: Listing, key: str) -> dict[str, str | None]:
    """Show what was found, and return the project's class for each label that it does not know."""
    labels, patients = found.described["label"], set(found.described["patient"]) - {""}
    classes = find_classes(labels)
    codes = classes.encode(labels.to_numpy(object))
    counts = {name: int((codes == code).sum()) for code, name in enumerate(classes.names)}
    origin = "the labels file" if found.found.labels else "the subfolders"
    whose = f" of {counted(len(patients), 'patient')}" if patients else ""
    st.markdown(
        f"{counted(len(labels), 'slice')}{whose}: {class_counts(counts, int((codes < 0).sum()))}"
        + (f", by {origin}." if counts else ".")
    )
    if not patients:
        st.caption(NO_PATIENTS)
    show_notes(found.notes)
    known = project.classes().names if any(site.labelled or site.hidden for site in project.sites()) else ()
    groups = {}
    with st.container(horizontal=True):
        for name in (name for name in classes.names if len(known) > 1 and not match_class(known, name)):
            choice = st.selectbox(
                f"“{plain(name)}” counts as", [*known, NO_LABEL], index=None, key=f"class.{key}.{name}", width=240
            )
            groups[name] = "" if choice == NO_LABEL else choice
    return groups
