"""One result a patient, from several slices."""

from dataclasses import replace

import numpy as np
import pandas as pd

from flare_core.cohort import UNLABELLED, Cohort, Floats, Texts
from flare_core.methods.card import Card

SOME_NOT_PREDICTED = "Some slices were not predicted"
SLICES_DISAGREE = "A slice is clearly {}"
CLEAR_PROBABILITY = 0.9


def by_patient(card: Card, cases: Cohort, probabilities: Floats, unlike: Texts) -> pd.DataFrame:
    """Return a row a patient, with the mean of their slices' probabilities. `case_id` is their most telling slice.

    A patient needs a reader if any slice was not predicted, if most are unlike my site's, or if the mean hides a slice
    that is clearly positive.
    """
    slices = pd.DataFrame(probabilities).groupby(pd.factorize(cases.patients)[0])
    means, counts, patient = slices.mean().to_numpy(), slices.size().to_numpy(), slices.ngroup().to_numpy()
    positive = card.classes.index(card.positive) if card.positive else card.calls(means)[patient]
    telling = pd.Series(probabilities[np.arange(len(cases)), positive]).fillna(-1).groupby(patient)
    rows = telling.idxmax().to_numpy()

    labels = pd.Series(cases.labels).mask(~cases.labelled).groupby(patient)
    agreed = labels.first().where(labels.nunique() == 1).fillna(UNLABELLED).to_numpy(int)
    odd = pd.Series(unlike, dtype=object).groupby(patient).max().to_numpy(object)
    mostly_odd = 2 * np.bincount(patient, unlike != "") > counts
    table = card.table(replace(cases.take(rows), labels=agreed), means, np.where(mostly_odd, odd, ""))

    hidden = (
        (telling.max().to_numpy() >= CLEAR_PROBABILITY) & (table["prediction"] != card.positive) & bool(card.positive)
    )
    reasons = np.select(
        [table["needs_reader"] != "", slices.count().to_numpy()[:, 0] < counts, hidden],
        [table["needs_reader"].to_numpy(object), SOME_NOT_PREDICTED, SLICES_DISAGREE.format(card.positive)],
        "",
    )
    table = table.drop(columns="patient_id", errors="ignore").assign(needs_reader=reasons)
    table.insert(0, "patient_id", cases.patients[rows])
    table.insert(1, "slices", counts)
    return table
