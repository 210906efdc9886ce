"""MSCAN: Kang et al., "Contrastive Adaptation Network for Single- and Multi-Source Domain Adaptation", TPAMI 2022."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from flare_core.methods.flare.losses import class_prototypes
from flare_core.methods.flare.method import Neural
from flare_core.methods.neural.baseline import Baseline, Batch, preset
from flare_core.methods.neural.kernels import squared_mmds

CLUSTER_ROUNDS = 5


def contrastive_discrepancy(mine: Tensor, my_labels: Tensor, sources: Tensor, labels: Tensor) -> Tensor:
    """Return the mean squared MMD between the sites' cases of one class, less that between different classes."""
    mmds = squared_mmds(mine, my_labels, sources, labels)
    present = my_labels.amax(-2)[..., :, None] * labels.amax(-2)[..., None, :]
    alike = present * torch.eye(labels.shape[-1], device=labels.device)
    within, between = (normalize(pairs.flatten(-2), p=1, dim=-1) for pairs in (alike, present - alike))
    return (mmds.flatten(-2) * (within - between)).sum(-1)


def cluster(latent: Tensor, centres: Tensor) -> Tensor:
    """Return each case's cosine to the centres of a spherical k-means; -1 to one that starts, or ends, empty."""
    unit, one_hot = normalize(latent, dim=-1), torch.eye(centres.shape[-2], dtype=latent.dtype, device=latent.device)

    def cosines(centres: Tensor) -> Tensor:
        return (unit @ centres.mT).masked_fill(~centres.any(-1)[..., None, :], -1)

    for _ in range(CLUSTER_ROUNDS):
        centres = normalize(one_hot[cosines(centres).argmax(-1)].mT @ unit, dim=-1)
    return cosines(centres)


class Mscan(Baseline):
    """Clusters my site's cases from each source's class centres, and aligns the sites class by class."""

    def prepare(self) -> None:
        super().prepare()
        self.guesses = self.labels.clone()

    def begin(self, epoch: int) -> None:
        super().begin(epoch)
        if epoch and self.sources:
            latent, given = self.network.extract(self.features[self.mine][None, None]), self.labels[:, self.mine]
            votes = [cluster(latent, class_prototypes(*self.known(1 + source))) for source in range(self.sources)]
            clusters = (self.shares[..., None, None] * torch.cat(votes, 1)).sum(1).argmax(-1)
            self.guesses[:, self.mine] = torch.where(given < 0, clusters, given)

    def own_loss(self, batch: Batch) -> Tensor:
        guesses = self.one_hot[self.guesses[:, None, batch.unlabelled_rows]]
        discrepancy = contrastive_discrepancy(batch.unlabelled, guesses, batch.sources, batch.source_labels)
        return self.settings.own_weight * self.shares * discrepancy


METHOD = Neural(preset(rate=1e-3, own_weight=0.03, one_classifier=False), Mscan)
