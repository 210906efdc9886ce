"""The two presets. docs/method.md gives the reason for each difference, and its measured effect."""

from dataclasses import dataclass, replace
from typing import Self

from flare_core.methods.flare.cmmd import LabelKernel
from flare_core.methods.scaling import Scaling, by_rank, by_z_score


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that can vary between two trainings. The defaults are the published settings; None turns an option off.

    Attributes:
        translator_width: With 0, there is no translator.
        translator_residual: With r, the translator is x + r D(x), and starts as the identity.
        initial_sd: Of all first weights. With None, each layer's follows from its number of inputs.
        one_classifier: All sources share a classifier, in place of having one each.
        cosine_scale: With s, the one classifier reads the latent scaled to length s, and has no bias.
        own_weight: The one setting of another method's own, as a rule the weight of its loss.
        latent_spread: The latent's total standard deviation as the kernel sees it.
        noise: Scales the noise on the inputs, which grows with the features there are for each label.
        source_worth: The most local labels that all sources together count for. With None, the two weigh the same.
        case_mix_labels: The number of local labels at which the threshold moves half way to their midpoint.
        linear_vote: Add a ridge regression's scores to the network's.
        first_q: The exponent of equation 1 until SCBS first updates.
        boost_chance: The delta of equation 3.
        steps_per_epoch: With None, as many as one pass over the largest site's labels takes.
        split_batch: The sources share one batch among them, in place of taking one each.
        alternate: Take a step for the target, then one for the sources, in place of one for both.
        rate_features: Beyond this many features, layers that read them learn more slowly.
        average_from: The share of the training after which the weights are averaged.
        grow_with_classes: With more than two classes, train longer, and the classifiers faster.
    """

    scaling: Scaling = by_z_score
    translator_width: int = 512
    translator_residual: float | None = None
    latent_width: int = 64
    initial_sd: float | None = 0.05
    one_classifier: bool = False
    cosine_scale: float | None = None

    label_kernel: LabelKernel = "gaussian"
    tau: float = 0.1
    latent_spread: float | None = None
    cmmd_weight: float = 10.0
    triplet_weight: float = 100.0
    triplet_margin: float = 0.0
    triplet_from_epoch: int = 10
    reconstruction_weight: float = 0.002
    own_weight: float = 1.0

    noise: float | None = None
    source_worth: float | None = None
    case_mix_labels: float | None = None
    linear_vote: bool = False

    first_q: float = 1.0
    boost_chance: float = 0.3
    epochs: int = 300
    steps_per_epoch: int | None = None
    batch: int = 100
    labelled_batch: int = 100
    split_batch: bool = False
    alternate: bool = True
    rate: float = 2e-4
    extractor_rate: float = 2e-5
    classifier_rate: float = 2e-4
    rate_features: int | None = None
    average_from: float | None = None
    grow_with_classes: bool = False

    def for_classes(self, classes: int) -> Self:
        """Return the settings for so many classes. Each further one thins the gradient that any one class gets."""
        if not self.grow_with_classes:
            return self
        more = max(classes - 1, 1)
        return replace(self, epochs=round(self.epochs * more**0.5), classifier_rate=self.classifier_rate * more)


PAPER = Settings()

FEW_LABELS = Settings(
    scaling=by_rank,
    translator_width=16,
    translator_residual=0.1,
    initial_sd=None,
    label_kernel="linear",
    tau=0.05,
    latent_spread=3.0,
    cmmd_weight=1 / 64,
    triplet_weight=0.03,
    triplet_from_epoch=0,
    reconstruction_weight=2e-4,
    noise=1.4,
    source_worth=400.0,
    case_mix_labels=1.75,
    first_q=0.0,
    epochs=6,
    steps_per_epoch=10,
    batch=64,
    labelled_batch=32,
    split_batch=True,
    alternate=False,
    rate=2e-3,
    extractor_rate=2e-3,
    classifier_rate=2e-3,
    rate_features=62,
    average_from=0.5,
    grow_with_classes=True,
)
