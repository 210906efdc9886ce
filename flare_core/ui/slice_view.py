"""Slice images on the pages: one to read, its heat map, thumbnails, and a list of them by slice or by patient."""

import numpy as np
import pandas as pd
import streamlit as st

from flare_core.audit.colours import class_colours
from flare_core.methods.card import Card
from flare_core.methods.patients import by_patient
from flare_core.tables import to_csv
from flare_core.ui.runs import RunView
from flare_core.ui.slice_routes import address
from flare_core.ui.text import plain
from flare_core.workflows.images.store import SliceStore, picture_name
from flare_core.workflows.images.viewing import HEAT_CAPTION, heat_png
from flare_core.workspace import Project

THUMBNAIL_PX, GALLERY_PX, GALLERY_SLICES, MOST_GALLERY_ROWS = 56, 104, 7, 12


def slice_picture(project: Project, site: str, case_id: str, *, height_px: int) -> None:
    """Show a slice as large as fits."""
    store = SliceStore(project, site)
    if store.picture(case_id).exists():
        _image(store, case_id, "whole", f"width:100%;height:min({height_px}px,68vh)")
    else:
        st.info("This case has no picture: its file could not be read, or its site came as a package.")


def thumbnail(project: Project, site: str, case_id: str, side_px: int = THUMBNAIL_PX) -> None:
    """Show a small picture, if the case has one."""
    if (store := SliceStore(project, site)).picture(case_id).exists():
        with st.container(width=side_px):
            _image(store, case_id, "small", f"width:{side_px}px;height:{side_px}px")


def _image(store: SliceStore, case_id: str, size: str, style: str) -> None:
    source = address(store, size) + picture_name(case_id)
    st.html(f'<img alt="CT slice" src="{source}" style="{style};display:block;object-fit:contain;background:#000">')


def heat_map(view: RunView, case_id: str) -> None:
    """Show what drove the prediction of a slice at my site."""
    card = view.outcome.card
    if not SliceStore(view.project, card.target).picture(case_id).exists():
        st.caption("A heat map needs the slice itself.")
        return
    with st.spinner("Making the heat map"):
        picture = heat_png(view.project, view.run.id, case_id)
    if picture:
        colours = class_colours(card.classes, card.positive)
        st.markdown(
            " ".join(f':color[●]{{foreground="{colours[name]}"}} for {plain(name)}' for name in reversed(colours))
        )
        st.image(picture, width=340)
        st.caption(HEAT_CAPTION)


def slice_rows(view: RunView, card: Card, table: pd.DataFrame) -> pd.DataFrame:
    """Return a run's predictions with thumbnails: a row a slice or, if the user likes, a row a patient."""
    if table["patient_id"].duplicated().any():
        with st.container(horizontal=True, vertical_alignment="center"):
            unit = st.segmented_control(
                "A row for each", ["Patient", "Slice"], default="Patient", required=True, label_visibility="collapsed"
            )
            if unit == "Patient":
                visible = view.snapshot.visible
                mine = visible.take(visible.at(card.target))
                patients = by_patient(card, mine, view.outcome.probabilities, view.outcome.unlike)
                st.download_button(
                    "Patients (CSV)",
                    lambda: to_csv(patients),
                    "patients.csv",
                    on_click="ignore",
                    type="tertiary",
                    icon=":material/download:",
                )
                table = patients.assign(patient=patients["patient_id"])
    return table.assign(
        picture=address(SliceStore(view.project, card.target), "small") + table["case_id"].map(picture_name)
    )


def gallery(view: RunView) -> None:
    """Show a few slices of each site and class side by side, where a difference of window or framing is plain."""
    cohort = view.snapshot.cohort
    cases = pd.DataFrame({"site": cohort.sites, "label": cohort.label_names, "case": cohort.case_ids}).fillna(
        "unlabelled"
    )
    cases = cases[cases["site"].isin([store.site for store in SliceStore.all(view.project)])]
    shuffled = cases.iloc[np.random.default_rng(0).permutation(len(cases))]
    for (site, label), own in list(shuffled.groupby(["site", "label"]))[:MOST_GALLERY_ROWS]:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(f"**{plain(site)}**  \n{plain(label)}", width=130)
            for case_id in own["case"][:GALLERY_SLICES]:
                thumbnail(view.project, site, case_id, GALLERY_PX)
    st.caption("If a class stands out by its framing, lettering or window, a model can learn that in place of disease.")
