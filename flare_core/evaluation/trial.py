"""The adapted model and its two rivals on the same held-out cases, and the verdict that follows."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from flare_core.cohort import Floats, Ints, Mask
from flare_core.errors import listing
from flare_core.evaluation.evidence import Evidence
from flare_core.methods.card import Basis, Card
from flare_core.methods.catalogue import METHODS, Family
from flare_core.scoring.comparison import accuracy_gain
from flare_core.scoring.intervals import proportion
from flare_core.scoring.metrics import Estimate, Scores, score

FEWEST_PATIENTS = 5  # in each of two classes, for any verdict
SIGNAL_LEVEL = 0.02
NEGLIGIBLE_GAIN = 0.05


class Finding(StrEnum):
    """Whether the source was worth having."""

    HELPED = "The source helped"
    HURT = "The source hurt"
    NO_DIFFERENCE = "The source made no clear difference"
    TOO_FEW = "Too few labels to tell whether the source helped"
    NO_SOURCE = "No source to compare with"


@dataclass(frozen=True)
class Verdict:
    """A finding, and its grounds in a sentence or two."""

    finding: Finding
    reason: str

    def __str__(self) -> str:
        return f"{self.finding}. {self.reason}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial:
    """Predictions for cases at my site whose true label is known, each by a model that did not learn from it.

    Attributes:
        evidence: The one kind of case that these are.
        rows: (cases,) in the cohort.
        truth: (cases,) class indices.
        groups: (cases,) each case's patient; in a spot check, which draws scans one by one, the case itself.
        unlike: (cases,) which are unlike anything that the model has seen.
        probabilities: (cases, classes) for the model, and for its rivals where they were tried.
        refused: How many more cases of this kind could not be predicted.
        excluded: How many more are wrongly segmented, at another site too, or cannot be held out from training.
        source_p_value: The chance that meaningless labels would fit the sources' features as well as theirs do.
    """

    evidence: Evidence
    rows: Ints
    truth: Ints
    groups: Ints
    unlike: Mask
    probabilities: Mapping[Basis, Floats]
    refused: int
    excluded: int
    source_p_value: float

    def scores(self, card: Card, basis: Basis, positive: str) -> Scores:
        """Score one of the models, for one class against the rest."""
        index, probabilities = card.classes.index(positive), self.probabilities[basis]
        return score(self.truth == index, probabilities[:, index], card.calls(probabilities) == index, self.groups)

    def side_by_side(self, card: Card, positive: str) -> dict[str, dict[str, Estimate]]:
        """Return every model's scores, under the names that users see."""
        return {basis.capitalize(): self.scores(card, basis, positive).by_name() for basis in self.probabilities}

    def table(self, card: Card, positive: str) -> pd.DataFrame:
        """Return every model's scores as text, a row a model."""
        scores = self.side_by_side(card, positive)
        cells = {name: {metric: str(each) for metric, each in own.items()} for name, own in scores.items()}
        return pd.DataFrame(cells).T

    def right(self, card: Card) -> Mask:
        """Return which cases the model calls correctly."""
        return card.calls(self.probabilities[card.basis]) == self.truth

    def accuracy(self, card: Card, among: Mask | None = None) -> Estimate:
        """Return the share of all cases, or of some, that the model calls correctly."""
        rows = slice(None) if among is None else among
        return proportion(self.right(card)[rows], self.groups[rows])

    def deferred(self, card: Card) -> Mask:
        """Return which cases would be left to a reader."""
        return self.unlike | card.uncertain(self.probabilities[card.basis])

    def describe(self, card: Card, skipped: int = 0) -> str:
        """Say which cases the scores rest on, and which they leave out. `skipped` is by the spot check's readers."""
        if not len(self.rows):
            return "No case can be scored yet: that takes two labelled patients a class, who are at no other site."
        left_out = {"refused": self.refused, "excluded": self.excluded, "skipped": skipped}
        causes = ", ".join(f"{count:,} {cause}" for cause, count in left_out.items() if count)
        return (
            f"Scored {'by' if self.evidence.cross_validated else 'on'} {self.evidence.of(len(self.rows))}. "
            f"That counts {self.deferred(card).sum():,} deferred to a reader, "
            f"and leaves out {causes or 'none'}."
        )

    def against_involvement(self, card: Card) -> str | None:
        """Say whether the model beats the involvement-only rule, where there is one."""
        if Basis.INVOLVEMENT not in self.probabilities or len(np.unique(self.truth)) < 2:
            return None
        model, rule = (card.calls(self.probabilities[basis]) for basis in (card.basis, Basis.INVOLVEMENT))
        gain = accuracy_gain(self.truth, model, rule, self.groups)
        finding = "beats" if gain.low > 0 else "does worse than" if gain.high < 0 else "has not been shown to beat"
        return f"The model {finding} involvement alone: its balanced accuracy is {_points(gain)}."

    def verdict(self, card: Card) -> Verdict:
        """Judge the source by the gain in balanced accuracy over my labels alone.

        With many held-out cases, a lucky training could show a gain of its own. So the source is credited only if
        its labels are tied to its features, and if by itself it beats chance at my site.
        """
        if METHODS[card.method].family is Family.TARGET_ONLY:
            return Verdict(Finding.NO_SOURCE, f"{card.why_one_sided} Choose FLARE to see whether one would help.")
        if card.basis is Basis.LOCAL_ONLY:
            return Verdict(
                Finding.NO_SOURCE, "That takes a partner site with labels of two classes, and features like mine."
            )
        if card.basis is Basis.SOURCE_ONLY and Basis.LOCAL_ONLY not in self.probabilities:
            return Verdict(Finding.TOO_FEW, "Label about five cases of each class at my site, then adapt again.")
        patients = {name: len(set(self.groups[self.truth == label])) for label, name in enumerate(card.classes)}
        if sum(count >= FEWEST_PATIENTS for count in patients.values()) < 2:
            short = listing(name for name, count in patients.items() if count < FEWEST_PATIENTS)
            return Verdict(
                Finding.TOO_FEW,
                f"A comparison needs {FEWEST_PATIENTS} scored patients a class; there are fewer of {short}.",
            )

        calls = {basis: card.calls(probabilities) for basis, probabilities in self.probabilities.items()}
        gain = accuracy_gain(self.truth, calls[card.basis], calls[Basis.LOCAL_ONLY], self.groups)
        alone = accuracy_gain(
            self.truth, calls[Basis.SOURCE_ONLY], np.full_like(self.truth, self.truth[0]), self.groups
        )
        meaningful = self.source_p_value <= SIGNAL_LEVEL
        reason = f"Against my labels alone, balanced accuracy with the source (the partner sites) is {_points(gain)}."
        advice = "Check what their labels mean, or adapt without them."
        if card.basis is Basis.SOURCE_ONLY:
            reason, advice = f"{card.why_one_sided} {reason}", "Choose FLARE, which learns from both."
        if not meaningful:
            reason += " The partner sites' labels show no clear link with their own features."
        if gain.high < 0:
            return Verdict(Finding.HURT, f"{reason} {advice}")
        if gain.low > 0 and meaningful and alone.low > 0:
            return Verdict(Finding.HELPED, reason)
        if gain.low > 0:
            return Verdict(Finding.NO_DIFFERENCE, f"{reason} The gain cannot be credited to the partners' labels.")
        if max(-gain.low, gain.high) <= NEGLIGIBLE_GAIN:
            return Verdict(Finding.NO_DIFFERENCE, reason)
        return Verdict(Finding.TOO_FEW, f"{reason} So few scored cases cannot settle a difference this small.")


def _points(gain: Estimate) -> str:
    points = round(abs(100 * gain.value))
    return (
        f"{points} point{'s' * (points != 1)} {'higher' if gain.value >= 0 else 'lower'} "
        f"(95% interval {100 * gain.low:+.0f} to {100 * gain.high:+.0f})"
    )
