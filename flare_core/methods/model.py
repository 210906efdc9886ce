"""A trained model: my site's frozen scale, a classifier, and the card that describes them."""

from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Self

import numpy as np
import pandas as pd

from flare_core.cohort import Cohort, Floats, Texts
from flare_core.errors import InputError, listing
from flare_core.files import write_file
from flare_core.methods.card import MODEL_FILE, Card
from flare_core.methods.familiarity import ODD_BATCH, Familiar
from flare_core.methods.method import Classifier, inputs
from flare_core.methods.patients import by_patient
from flare_core.methods.problem import LONG_ROW, TARGET, count_values
from flare_core.methods.referral import NEW_SCANNER, scanners
from flare_core.methods.scaling import Scale
from flare_core.slices.weights import encoder_of
from flare_core.tables.details import wrongly_segmented
from flare_core.tables.merging import columns_by_name
from flare_core.tables.provenance import feature_set

MOST_STRANGE_SHARE = 0.75
"""Of a case's values, how many may lie beyond all that its site has shown. More suggests other units."""
FEWEST_PATIENTS_IN_BATCH = 100
ODD_SLICE = "Unlike my site's slices: another body part, window or scanner?"


@dataclass(frozen=True, eq=False)
class Model:
    """Predicts the cases of one site.

    Attributes:
        notes: What training left out. They may name cases, and so are not saved.
    """

    card: Card
    scale: Scale = field(repr=False)
    classifier: Classifier = field(repr=False)
    familiar: Familiar = field(repr=False)
    notes: tuple[str, ...] = ()

    def predict(self, cohort: Cohort, *, site: str | None = None) -> pd.DataFrame:
        """Return a row for each case of the model's site: case_id, site, prediction, probability and more.

        A table that names no site is taken to be from the model's. Give `site` if it has another name there.
        """
        cases = self.cases(cohort, site)
        return self.card.table(cases, *self.answers(cases))

    def predict_patients(self, cohort: Cohort, *, site: str | None = None) -> pd.DataFrame:
        """Return a row for each patient of the model's site, from the mean of their cases' probabilities."""
        cases = self.cases(cohort, site)
        return by_patient(self.card, cases, *self.answers(cases))

    def answers(self, cases: Cohort) -> tuple[Floats, Texts]:
        """Return both `probabilities` and `unlike`, scaling the cases once."""
        read = self._read(cases)
        return self._probabilities(cases, *read), self._unlike(cases, *read)

    def probabilities(self, cases: Cohort) -> Floats:
        """Return (cases, classes) for all these cases; NaN for one with too few values, or mostly strange ones."""
        return self._probabilities(cases, *self._read(cases))

    def unlike(self, cases: Cohort) -> Texts:
        """Return how each of these cases differs from those of the model's site, or ""."""
        return self._unlike(cases, *self._read(cases))

    def _read(self, cases: Cohort) -> tuple[Floats, Floats]:
        """Return the model's features of some cases, as measured and as scaled."""
        if len(versions := {feature_set(cases), self.card.feature_set} - {""}) > 1:
            raise InputError(f"The model and the table have different versions of the features: {listing(versions)}.")
        features = columns_by_name(cases, self.card.feature_names)
        return features, self.scale(features)

    def _probabilities(self, cases: Cohort, features: Floats, scaled: Floats) -> Floats:
        probabilities = self.classifier.probabilities(inputs(self.classifier, scaled, cases.images))
        values = count_values(features)
        strange = ((features < self.scale.knots[:, 0]) | (features > self.scale.knots[:, -1])).sum(axis=1)
        is_foreign = (values >= LONG_ROW) & (strange > MOST_STRANGE_SHARE * values)
        probabilities[(values < self.card.fewest_features) | is_foreign] = np.nan
        return probabilities

    def _unlike(self, cases: Cohort, features: Floats, scaled: Floats) -> Texts:
        reasons = np.full(len(cases), "", dtype=object)
        judged = (count_values(features) >= self.card.fewest_features) & ~wrongly_segmented(cases)
        reasons[judged] = self.familiar.reasons(features[judged], scaled[judged], self.card.feature_names)
        if encoder_of(self.card.feature_set):  # One patient's slices are alike, and so are no batch to judge.
            reasons[(reasons == ODD_BATCH) & (len(set(cases.patients)) < FEWEST_PATIENTS_IN_BATCH)] = ""
            reasons[(reasons != "") & (reasons != ODD_BATCH)] = ODD_SLICE
        if self.card.scanners:
            reasons[~pd.Index(scanners(cases)).isin(["", *self.card.scanners])] = NEW_SCANNER
        return reasons

    def embed(self, cohort: Cohort, *, site: str | None = None) -> Floats:
        """Return the latent features of the cases that `predict` returns, as (cases, width)."""
        cases = self.cases(cohort, site)
        return self.classifier.embed(inputs(self.classifier, self._read(cases)[1], cases.images), TARGET)

    def with_threshold(self, threshold: float) -> Self:
        """Return the model that calls a case positive from another probability."""
        if len(self.card.classes) != 2 or not 0 < threshold < 1:
            raise InputError(f"A threshold needs two classes, and lies between 0 and 1. It cannot be {threshold} here.")
        return replace(self, card=replace(self.card, threshold=threshold))

    def to_bytes(self) -> bytes:
        """Return the content of the model's file."""
        weights = {f"classifier.{name}": array for name, array in self.classifier.arrays().items()}
        weights |= {f"familiar.{name}": array for name, array in vars(self.familiar).items()}
        return MODEL_FILE.pack(
            self.card.to_json(), weights | {"knots": self.scale.knots, "heights": self.scale.heights}
        )

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file, for `load_model`."""
        write_file(path, self.to_bytes())

    def cases(self, cohort: Cohort, site: str | None = None) -> Cohort:
        """Return the cases that `predict` predicts."""
        own = {self.card.target, *cohort.unnamed_sites.difference(self.card.other_sites)}
        rows = pd.Index(cohort.sites, dtype=object).isin(own) if site is None else cohort.at(site)
        if not rows.any():
            raise InputError(
                f"The model is for the site '{self.card.target}', but the cases are from {listing(cohort.site_names)}. "
                "If that is the same site under another name, say so with --site, or site= in Python. "
                "Another site needs its own model."
            )
        return cohort if rows.all() else cohort.take(rows)
