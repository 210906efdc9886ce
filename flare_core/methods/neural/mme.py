"""MME: Saito et al., "Semi-supervised Domain Adaptation via Minimax Entropy", ICCV 2019."""

from collections.abc import Callable

from torch import Tensor

from flare_core.methods.flare.losses import self_information
from flare_core.methods.flare.method import Neural
from flare_core.methods.neural.adversary import reverse_gradient
from flare_core.methods.neural.baseline import Baseline, Batch, preset


def minimax_entropy(classify: Callable[[Tensor], Tensor], unlabelled: Tensor) -> Tensor:
    """Return the loss by which a classifier raises the entropy of some latent features, and their maker lowers it."""
    predicted = classify(reverse_gradient(unlabelled, 1))
    return -self_information(predicted, predicted).mean(-1)


class Mme(Baseline):
    """The classifier, by cosine similarity, plays minimax entropy with the extractor on my site's cases."""

    def own_loss(self, batch: Batch) -> Tensor:
        return self.settings.own_weight * minimax_entropy(self.network.classify, batch.unlabelled)


METHOD = Neural(preset(rate=1e-3, own_weight=0.02, cosine_scale=2.0), Mme)
