"""What a method must offer. Scaling, the table of predictions, scoring and the model file are common to all."""

from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

from flare_core.cohort import Floats, Ints, Texts
from flare_core.errors import InputError
from flare_core.methods.problem import Problem
from flare_core.methods.scaling import Scaling
from flare_core.progress import Progress


class Classifier(Protocol):
    """What a method has learnt. It reads scaled features, (cases, features)."""

    def probabilities(self, features: Floats) -> Floats:
        """Return (cases, classes) for cases at my site."""

    def embed(self, features: Floats, domain: int) -> Floats:
        """Return the latent features of one domain's cases."""

    @property
    def source_weights(self) -> Floats:
        """Each source's share in a prediction."""

    def arrays(self) -> dict[str, Floats]:
        """Return all that `Method.restore` needs."""


@runtime_checkable
class Sighted(Protocol):
    """A classifier that has trained an encoder of its own. It reads a cohort's `images` in place of features."""

    def heat(self, images: Texts, towards: Ints, against: Ints) -> Floats:
        """Return (cases, rows, columns), whose mean is each case's log-odds of one class against another."""


def inputs(classifier: Classifier, scaled: Floats, images: Texts | None) -> Any:
    """Return what a classifier reads of some cases, a row a case."""
    if not isinstance(classifier, Sighted):
        return scaled
    if images is None:
        raise InputError("This model reads the images themselves, and these cases come without theirs.")
    return images


class Method(Protocol):
    """A way to learn from a `Problem`."""

    @property
    def scaling(self) -> Scaling:
        """How each site's features are scaled."""

    def fit(
        self, problem: Problem, labels: Ints, *, seed: int, device: str, progress: Progress
    ) -> tuple[list[Classifier], str]:
        """Return a classifier for each row of `labels`, (members, cases), and the name of the device used."""

    def restore(self, arrays: Mapping[str, Floats]) -> Classifier:
        """Rebuild a classifier from its arrays."""
