"""FLARE's objective, equations 10 and 12. One source is simply M-FLARE with E = 1."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from flare_core.methods.flare import losses
from flare_core.methods.flare.cmmd import cmmd
from flare_core.methods.flare.training import Training
from flare_core.methods.problem import TARGET


class FlareTraining(Training):
    """Learns the classes by CMMD, aligns the sources to my site's prototypes, and reconstructs every view."""

    def prepare(self) -> None:
        self.source_cmmd = torch.ones_like(self.balance.sources)
        self.prototypes: Tensor | None = None

    def begin(self, epoch: int) -> None:
        """Renew the source weights and the prototypes."""
        if self.sources:
            self.network.source_weights = losses.source_weights(self.source_cmmd, self.balance.sources)
        self.source_cmmd.zero_()
        if epoch >= self.settings.triplet_from_epoch:
            self.prototypes = losses.class_prototypes(*self.known(TARGET))
        super().begin(epoch)

    def losses(self) -> Iterator[Tensor]:
        if self.sources and not self.settings.alternate:
            yield self.target_loss() + self.source_loss()
            return
        yield self.target_loss()
        if self.sources:
            yield self.source_loss()

    def target_loss(self) -> Tensor:
        """The target's terms: a labelled batch, against one drawn from all its cases."""
        settings, network, size = self.settings, self.network, self.settings.labelled_batch
        rows, labels = self.draw_target()
        x = self.inputs(rows)
        latent = network.extract(x)

        discrepancy = self.discriminant(latent, labels, network.vote)
        reconstruction = self.reconstruction(latent, x, size, settings.batch)

        self.note("Classes at my site (CMMD)", discrepancy * (self.balance.target > 0))
        self.note("Reconstruction", reconstruction)
        return (
            settings.cmmd_weight * self.balance.target * discrepancy + settings.reconstruction_weight * reconstruction
        ).sum()

    def source_loss(self) -> Tensor:
        """The sources' terms: two batches from each, translated."""
        settings, network = self.settings, self.network
        rows, labels = self.draw_sources()
        x = network.translate(self.inputs(rows))
        latent = network.extract(x)

        discrepancy = self.discriminant(latent, labels.chunk(2, -2)[0], network.classify)
        triplet = (
            torch.zeros_like(discrepancy)
            if self.prototypes is None
            else self.alignment(latent, labels, self.prototypes)
        )
        reconstruction = self.reconstruction(latent, x)

        self.source_cmmd += discrepancy.detach()
        self.note("Classes at partner sites (CMMD)", discrepancy)
        self.note("Alignment (triplet)", triplet)
        self.note("Reconstruction", reconstruction)
        return (
            settings.cmmd_weight * self.balance.sources * discrepancy
            + settings.triplet_weight * network.source_weights * triplet
            + settings.reconstruction_weight * self.balance.sources * reconstruction
        ).sum()

    def discriminant(self, latent: Tensor, labels: Tensor, predict: Callable[[Tensor], Tensor]) -> Tensor:
        """Equations 6 and 7: compare the first cases, with their labels, to the rest, with their predictions."""
        settings, size = self.settings, labels.shape[-2]
        predicted = predict(latent[..., size:, :])
        if settings.latent_spread is not None:
            latent = losses.with_spread(latent, settings.latent_spread)
        return cmmd(latent, labels, predicted, tau=settings.tau, label_kernel=settings.label_kernel)

    def alignment(self, latent: Tensor, labels: Tensor, prototypes: Tensor) -> Tensor:
        """Equation 4."""
        return losses.prototype_triplet(latent, labels, prototypes, margin=self.settings.triplet_margin)
