"""What a model is and what it says, in a form that needs no PyTorch."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any, Self

import numpy as np
import pandas as pd

from flare_core.cohort import UNLABELLED, Cohort, Floats, Ints, Mask, Texts
from flare_core.methods import referral
from flare_core.methods.catalogue import METHODS, Family
from flare_core.methods.involvement import InvolvementRule, ct_columns
from flare_core.packing import Format
from flare_core.scoring.reliability import at_share
from flare_core.slices.weights import encoder_of
from flare_core.tables.details import UNREADABLE, Detail, wrongly_segmented

MODEL_FILE = Format("FLARE model", version=1)
EVEN_THRESHOLD = 0.5
FEWEST_FOR_RISK = 20  # random cases
NOT_PREDICTED = "Not predicted: too few of its features have a value, or most lie outside this site's range."


class Basis(StrEnum):
    """Whose labels a model has learnt from."""

    ADAPTED = "adapted"
    SOURCE_ONLY = "source only"
    LOCAL_ONLY = "my labels only"
    INVOLVEMENT = "involvement only"  # never a model's own, only its rival's


BASIS_SENTENCES = {
    Basis.ADAPTED: "The model learnt from the partner sites' labels and from mine.",
    Basis.SOURCE_ONLY: "The model learnt from the partner sites' labels only. "
    "It assumes that my patients are as ill as theirs, and will miss cases if mine are sicker.",
    Basis.LOCAL_ONLY: "The model learnt from my site's labels only.",
}


@dataclass(frozen=True, kw_only=True)
class Card:
    """A model's description. It names no case.

    Attributes:
        target: The site that the model is for.
        other_sites: The other sites of the cohort, used or not.
        source_weights: The share of each source in a prediction.
        fewest_features: How many values a case needs in order to be predicted.
        threshold: With two classes, the probability from which a case is called positive.
        positive_share: With two classes, how common the positive one is at my site, once random cases have told.
        feature_set: The version of FLARE's CT or slice features that it reads; empty for other features.
        involvement_centres: The baseline that was fitted beside it, if its cases were measured from CT.
        scanners: A hash of each of my site's, with its kernel, if its cases were measured from CT.
        release: The version of FLARE that trained it.
    """

    method: str
    target: str
    other_sites: tuple[str, ...]
    classes: tuple[str, ...]
    positive: str | None
    basis: Basis
    source_weights: Mapping[str, float]
    feature_names: tuple[str, ...]
    fewest_features: int
    threshold: float = EVEN_THRESHOLD
    positive_share: float | None = None
    feature_set: str
    involvement_centres: tuple[float | None, ...] | None
    scanners: tuple[str, ...]
    seed: int
    device: str
    release: str

    def to_json(self) -> dict[str, Any]:
        """Return the card as plain values."""
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> Self:
        """Rebuild a card from plain values."""
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
        return replace(cls(**fields), basis=Basis(fields["basis"]))

    @property
    def why_one_sided(self) -> str:
        """Why the model has not learnt from both the partner sites' labels and mine; "" if it has."""
        entry = METHODS[self.method]
        if self.basis is Basis.LOCAL_ONLY:
            by_design = entry.family is Family.TARGET_ONLY
            return f"{entry.title} uses no partner site." if by_design else "There is no usable partner site."
        if self.basis is Basis.SOURCE_ONLY:
            by_design = entry.family is Family.NO_LABELS
            return f"{entry.title} uses none of my labels." if by_design else "My site has no labels of two classes."
        return ""

    @property
    def origin(self) -> str:
        """Whose labels the model has learnt from, and why no others."""
        return f"{BASIS_SENTENCES[self.basis]} {self.why_one_sided}".rstrip()

    @property
    def involvement_rule(self) -> InvolvementRule | None:
        """The baseline, if there is one."""
        return InvolvementRule(self.involvement_centres) if self.involvement_centres else None

    def with_share(self, drawn: Ints) -> Self:
        """Return the card with my site's share, if the classes of enough random cases are known."""
        if len(self.classes) != 2 or len(drawn) < FEWEST_FOR_RISK:
            return self
        positives = int((drawn == self.classes.index(self.positive)).sum())
        return replace(self, positive_share=(positives + 0.5) / (len(drawn) + 1))  # Jeffreys': never a risk of 0 or 1

    def calls(self, probabilities: Floats) -> Ints:
        """Return the class of each row of (cases, classes), or `UNLABELLED` where the probabilities are NaN."""
        called = probabilities.argmax(axis=1)
        if len(self.classes) == 2:
            positive = self.classes.index(self.positive)
            called = np.where(probabilities[:, positive] >= self.threshold, positive, 1 - positive)
        return np.where(np.isnan(probabilities).any(axis=1), UNLABELLED, called)

    def uncertain(self, probabilities: Floats) -> Mask:
        """Return the rows of (cases, classes) that are too close to call, or are called only by a moved threshold."""
        close = referral.uncertain(probabilities, np.ones(len(self.classes)))
        if len(self.classes) > 2 or self.threshold == EVEN_THRESHOLD:
            return close
        moved = np.where(np.array(self.classes) == self.positive, self.threshold, 1 - self.threshold)
        overruled = self.calls(probabilities) != probabilities.argmax(axis=1)
        return close | overruled | referral.uncertain(probabilities, moved)

    def table(self, cases: Cohort, probabilities: Floats, unlike: Texts) -> pd.DataFrame:
        """Return a row a case. `probability` is that of the positive class, or with none, of the predicted one.

        `unlike` says how each case differs from all that the model has seen, or is "".
        """
        called = self.calls(probabilities)
        shown = probabilities[:, self.classes.index(self.positive)] if self.positive else probabilities.max(axis=1)
        by_class = {f"probability_{name}": column for name, column in zip(self.classes, probabilities.T, strict=True)}
        return pd.DataFrame(
            {
                "case_id": cases.case_ids,
                "site": cases.sites,
                **({"patient_id": cases.patients} if encoder_of(self.feature_set) else {}),
                "prediction": np.array([*self.classes, None], dtype=object)[called],
                "probability": shown,
                **(by_class if len(self.classes) > 2 else {}),
                **({"risk": at_share(shown, self.positive_share)} if self.positive_share else {}),
                "needs_reader": referral.reasons(
                    wrong_masks=wrongly_segmented(cases),
                    refused=called == UNLABELLED,
                    unlike=unlike,
                    close=self.uncertain(probabilities),
                ),
                "known_label": cases.label_names,
                "basis": self.basis.value,
                **ct_columns(cases, self.involvement_rule, self.classes),
                "note": [
                    f"{flags} {NOT_PREDICTED}".lstrip() if call == UNLABELLED and flags != UNREADABLE else flags
                    for call, flags in zip(called, cases.detail(Detail.FLAGS), strict=True)
                ],
            }
        )
