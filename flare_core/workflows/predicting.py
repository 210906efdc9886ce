"""A saved model on new tables or slices."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from flare_core.cohort import Cohort
from flare_core.errors import InputError, listing
from flare_core.methods.model import Model
from flare_core.progress import Progress, silent
from flare_core.slices.weights import encoder_of
from flare_core.tables import NO_COLUMN, Corrections, Source, read_tables
from flare_core.tables.classes import match_class
from flare_core.workflows.images.reading import Listing, shared_cache


def new_tables(tables: Iterable[Source], *, sheet: Iterable[str] = (), **corrections: Unpack[Corrections]) -> Cohort:
    """Read tables to predict. Their labels are not read, so none can be unclear."""
    corrections["label"] = NO_COLUMN
    return read_tables(tables, sheet=list(sheet), **corrections)


def new_slices(
    model: Model,
    places: Sequence[Path],
    *,
    encoder: str | None = None,
    cache_folder: Path | None = None,
    progress: Progress = silent,
) -> Cohort:
    """Read slices to predict, with the model's own encoder. One folder, ZIP or file is taken to be from its site."""
    if (own := encoder_of(model.card.feature_set)) is None:
        raise InputError("This model was not trained on slice images. Give it a table.")
    if len(places) > 1:
        raise InputError("Give one folder or ZIP, with the new slices of the model's site.")
    listed = Listing.of(model.card.target, places[0], {})
    folders = listed.described["label"]
    patients = folders.mask(folders == "", listed.described["patient"])
    if not listed.found.labels and not any(match_class(model.card.classes, name) for name in set(folders)):
        listed = replace(listed, described=listed.described.assign(patient=patients, label=""))
        if named := listing(sorted(set(folders) - {""})):
            listed = replace(
                listed, notes=(f"These folders name no class, and are taken for patients: {named}.", *listed.notes)
            )
    return listed.encode(encoder or own, cache_folder or shared_cache(), progress=progress)


def predict_new(model: Model, cohort: Cohort, site: str | None = None) -> tuple[pd.DataFrame, list[str]]:
    """Return the predictions for new cases, and notes."""
    table = model.predict(cohort, site=site).drop(columns="known_label")
    others = sorted(set(cohort.site_names) - set(table["site"]))
    return table, [f"The cases of other sites are not predicted: {listing(others)}."] if others else []
