"""Predictions as a list to work down, and as files."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from weakref import finalize

import pandas as pd
import streamlit as st

from flare_core.audit.colours import POSITIVE
from flare_core.cohort import Cohort
from flare_core.methods.card import Card
from flare_core.methods.model import Model
from flare_core.methods.registry import model_from_bytes
from flare_core.slices.weights import encoder_of
from flare_core.tables import SUFFIXES, to_csv
from flare_core.ui.faults import shown_errors
from flare_core.ui.opening import Opened
from flare_core.ui.runs import RunView
from flare_core.ui.text import class_counts, counted, plain
from flare_core.workflows.images.intake import encoder_in_use, only_entry
from flare_core.workflows.outcomes import model_file
from flare_core.workflows.predicting import new_slices, new_tables, predict_new
from flare_core.workflows.uploads import save_uploads

MOST_ROWS_PX, ROW_PX = 388, 35
MOST_PICTURES_PX, PICTURE_ROW_PX = 422, 64
WORKLIST = "worklist"
REMARKS = ("flag", "known_label", "note")  # shown only if some case has one


def worklist(table: pd.DataFrame, card: Card, patients: dict[str, str], *, opens: bool = True) -> None:
    """Show predictions, the most probably positive first, and ahead of them any case that could not be predicted."""
    counts = {name: int((table["prediction"] == name).sum()) for name in reversed(card.classes)}
    refused, referred = int(table["prediction"].isna().sum()), table["needs_reader"] != ""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"Predicted: {class_counts(counts) or 'none'}." + (f" **{refused:,} not predicted.**" if refused else ""),
            width="stretch",
        )
        if referred.any() and st.toggle(f"Needs a reader: {referred.sum():,}", key=f"only referred {opens}"):
            table = table[referred]
    ordered = table.sort_values("probability", ascending=False, na_position="first", kind="stable")
    case_table(ordered, patients, card.positive or "the prediction", opens=opens)


def case_table(table: pd.DataFrame, patients: dict[str, str], positive: str = "", *, opens: bool = True) -> None:
    """Show those columns of a worklist that it has. `patients` names each case for the local user.

    With `opens`, the cases are the project's, and a click opens one.
    """
    opened = Opened(table["site"].to_numpy(dtype=object), table["case_id"].to_numpy(dtype=object))
    table = table.assign(case_id=table["case_id"].map(patients).fillna(table["case_id"])) if patients else table
    table = table.assign(
        flag=table["needs_reader"].mask((table["needs_reader"] == "") & (table["note"] != ""), "See note")
    )
    flag_px = 140 if "ct_grade" in table else 210 if "picture" in table else 380  # what the other columns leave
    columns = {
        "picture": st.column_config.ImageColumn("Slice", width=PICTURE_ROW_PX + 20),
        "patient": st.column_config.TextColumn("Patient"),
        "slices": st.column_config.NumberColumn("Slices", help="Their probabilities are averaged."),
        "case_id": st.column_config.TextColumn("Case"),
        "prediction": st.column_config.TextColumn("Prediction"),
        "flag": st.column_config.TextColumn("Needs a reader", width=flag_px),
        "probability": st.column_config.ProgressColumn(
            f"Probability of {positive}",
            format="%.2f",
            min_value=0,
            max_value=1,
            color=POSITIVE,
            width=150,
            help="As if all classes were equally common. Use it to rank cases; it is not a patient's risk.",
        ),
        "risk": st.column_config.NumberColumn(
            "Risk", format="%.2f", help=f"The chance of {plain(positive)}, given its share in my site's spot check."
        ),
        "involvement_percent": st.column_config.NumberColumn("Involvement", format="%.1f%%"),
        "ct_grade": st.column_config.TextColumn("Grade"),
        "ct_severity_score": st.column_config.TextColumn("Score of 25"),
        "known_label": st.column_config.TextColumn("Known label"),
        "note": st.column_config.TextColumn("Note"),
    }
    shown = [name for name in columns if name in table and (name not in REMARKS or table[name].fillna("").any())]
    shown = [name for name in shown if name != "case_id" or "patient" not in table]
    row_px, most_px = (PICTURE_ROW_PX, MOST_PICTURES_PX) if "picture" in table else (ROW_PX, MOST_ROWS_PX)
    show = partial(
        st.dataframe,
        table[shown],
        column_config=columns,
        hide_index=True,
        height=min(most_px, ROW_PX + row_px * len(table) + 3),
        row_height=row_px,
        placeholder="",
    )
    if not opens:
        show()
        return
    show(key=WORKLIST, selection_mode="single-cell", on_select=partial(_open_clicked, opened))
    st.button("Click a case to open it, or start at the top", type="tertiary", shortcut="G", on_click=opened.show)


def _open_clicked(opened: Opened) -> None:
    for place, _ in st.session_state[WORKLIST]["selection"]["cells"]:
        replace(opened, place=place).show()
    st.session_state[WORKLIST] = {"selection": {"cells": []}}


def downloads(view: RunView, table: pd.DataFrame, card: Card) -> None:
    """Offer the predictions and the model."""
    download("Predictions (CSV)", lambda: to_csv(table), f"predictions{'-stale' * view.stale}.csv")
    download("Model", lambda: model_file(view.project, view.run.id, card.threshold), f"run-{view.run.id}.flare")


def new_cases(view: RunView, card: Card) -> None:
    """Predict uploaded cases, which are not added to the project."""
    slices = encoder_of(card.feature_set) is not None
    files = st.file_uploader(
        "New slices from my site, or a ZIP of them"
        if slices
        else "A table of new cases from my site, with the same features",
        type=None if slices else list(SUFFIXES),
        accept_multiple_files=True,
        key=f"new cases {view.project.id}",
    )
    if files:
        with shown_errors():
            with st.spinner(f"Reading {counted(len(files), 'file')}"):
                model = model_from_bytes(model_file(view.project, view.run.id, card.threshold), "The model")
                named = [(file.name, file.getvalue()) for file in files]
                cohort = _encoded(view, model, view.key, named) if slices else new_tables(named)
                table, notes = predict_new(model, cohort)
            for note in (*notes, *cohort.notes * slices):
                st.warning(plain(note))
            worklist(table, card, {}, opens=False)
            download("New predictions (CSV)", lambda: to_csv(table), "new-predictions.csv")


@st.cache_resource(max_entries=1, ttl=600, show_spinner=False)
def _encoded(_view: RunView, _model: Model, key: str, files: list[tuple[str, bytes]]) -> Cohort:
    """The files last as long as the cohort that refers to them."""
    scratch = TemporaryDirectory(dir=_view.project.scans_folder.parent)
    place = only_entry(save_uploads(((name, BytesIO(content)) for name, content in files), Path(scratch.name, "new")))
    cohort = new_slices(_model, [place], encoder=encoder_in_use(_view.project), cache_folder=Path(scratch.name))
    finalize(cohort, scratch.cleanup)
    return cohort


def download(label: str, content: Callable[[], bytes], file_name: str) -> None:
    """Offer a file, which is made only when it is asked for."""
    st.download_button(label, content, file_name, on_click="ignore", icon=":material/download:")
