"""The one training loop, and all that neural methods share. A method is a subclass that adds its losses."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import ceil
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from flare_core.cohort import Floats, Ints
from flare_core.methods.flare import losses
from flare_core.methods.flare.balance import balance
from flare_core.methods.flare.networks import Network
from flare_core.methods.flare.optimiser import Optimiser
from flare_core.methods.flare.sampling import Sampler
from flare_core.methods.flare.settings import Settings
from flare_core.methods.problem import TARGET, Problem
from flare_core.progress import Progress, Update

SMALLEST_BATCH = 16
CASES_AT_ONCE = 512  # of a whole site, so that no member holds a translated copy of it


def source_batch(settings: Settings, sources: int) -> int:
    """Return the size of each of a source's two batches."""
    return max(SMALLEST_BATCH, settings.batch // max(sources, 1)) if settings.split_batch else settings.batch


def steps_per_epoch(settings: Settings, problem: Problem, labels: Ints) -> int:
    """Return the length of an epoch for one member's labels."""
    largest = np.bincount(problem.domains[labels >= 0]).max(initial=1)
    return settings.steps_per_epoch or ceil(largest / settings.batch)


class Training(ABC):
    """Trains a network for each row of `labels`, (members, cases), all as one tensor.

    Attributes:
        aids: Layers that are trained along with the network, and dropped afterwards.
        done: The share of the present stage that is over.
    """

    uses_sources: ClassVar[bool] = True
    uses_my_labels: ClassVar[bool] = True
    stages: ClassVar[int] = 1

    def __init__(
        self, problem: Problem, labels: Ints, signal: Floats, settings: Settings, *, seed: int, device: torch.device
    ) -> None:
        self.settings = settings
        self.members, self.sources, features = len(labels), len(problem.sources), problem.features.shape[1]
        self.steps = steps_per_epoch(settings, problem, labels[0])
        self.features = torch.as_tensor(problem.features, device=device)
        self.labels = torch.as_tensor(labels, device=device)
        self.mine = torch.as_tensor(np.flatnonzero(problem.mine), device=device)
        self.labelled_rows = [
            torch.as_tensor(np.flatnonzero((problem.domains == domain) & (labels >= 0).any(axis=0)), device=device)
            for domain in range(1 + self.sources)
        ]
        widths = Counter(problem.views)
        self.view_widths = self.features.new_tensor([widths[view] for view in problem.views])
        self.one_hot = torch.eye(problem.classes + 1, problem.classes, device=device)  # the last row is "no label"

        self.generator = torch.Generator(device).manual_seed(seed)
        self.boost_draws = np.random.default_rng(seed).random(settings.epochs)
        domains = torch.as_tensor(problem.domains, device=device)
        shape, real = (1 + self.sources, problem.classes), slice(problem.real.sum())
        self.sampler = Sampler(self.labels, domains, shape, q=settings.first_q)
        counts = Sampler(self.labels[:, real], domains[real], shape, q=1).counts
        self.balance = balance(counts, self.features.new_tensor(signal), features, settings)

        self.first_weights = torch.Generator().manual_seed(seed)
        self.network = Network(
            settings, members=self.members, sources=self.sources, features=features, classes=problem.classes
        )
        self.network.initialise(self.first_weights, noise_sd=self.balance.noise_sd.cpu())
        self.network.to(device)
        self.aids = nn.ModuleList()
        self.done = 0.0
        self._noted: defaultdict[str, list[Tensor]] = defaultdict(list)
        self.prepare()
        self.aids.to(device)

    @abstractmethod
    def losses(self) -> Iterator[Tensor]:
        """Yield the losses of one step, summed over the members. Each is descended before the next is asked for."""

    def prepare(self) -> None:  # noqa: B027
        """Set up what a method keeps between steps."""

    def next_stage(self) -> None:
        """Hold all but the classifiers still, which are then trained again."""
        self.network.requires_grad_(False).classifier.requires_grad_(True)

    def begin(self, epoch: int) -> None:
        """Start an epoch: now and then, renew the shares in which classes are drawn."""
        if epoch and self.boost_draws[epoch] <= self.settings.boost_chance:
            self.sampler.boost(self.surprise(), epoch=epoch, epochs=self.settings.epochs)

    def run(self, progress: Progress) -> Network:
        """Train, and report the mean losses of each epoch."""
        for stage in range(self.stages):
            if stage:
                self.next_stage()
            settings, optimiser = self.settings, Optimiser(self.network, self.aids, self.settings)
            for epoch in range(settings.epochs):
                with torch.no_grad():
                    self.begin(epoch)
                for step in range(self.steps):
                    self.done = (epoch + step / self.steps) / settings.epochs
                    for loss in self.losses():
                        optimiser.step(loss)
                    if settings.average_from is not None and epoch >= settings.average_from * settings.epochs:
                        optimiser.remember()
                progress(Update((stage + (epoch + 1) / settings.epochs) / self.stages, losses=self._mean_losses()))
            optimiser.settle()
        return self.network.requires_grad_(False).cpu()

    def note(self, name: str, loss: Tensor) -> None:
        """Count a loss, (members, sites), towards the epoch's report."""
        self._noted[name].append(loss.detach().mean())

    def _mean_losses(self) -> dict[str, float]:
        """Fetch what was noted since the last report. It is all that training asks of a GPU."""
        totals = torch.stack([torch.stack(each).sum() for each in self._noted.values()]).tolist()
        means = {name: total / self.steps for name, total in zip(self._noted, totals, strict=True)}
        self._noted.clear()
        return means

    def draw_target(self) -> tuple[Tensor, Tensor]:
        """Return the rows of a labelled batch followed by one from all my site's cases, and the first's labels."""
        labelled, classes = self.sampler.draw(self.settings.labelled_batch, self.generator, slice(0, 1))
        picks = torch.randint(len(self.mine), (self.settings.batch,), generator=self.generator, device=self.mine.device)
        return torch.cat([labelled, self.mine[picks].expand(self.members, 1, -1)], -1), self.one_hot[classes]

    def draw_sources(self) -> tuple[Tensor, Tensor]:
        """Return the rows of two batches from each source, and their labels."""
        size = 2 * source_batch(self.settings, self.sources)
        rows, classes = self.sampler.draw(size, self.generator, slice(1, None))
        return rows, self.one_hot[classes]

    def inputs(self, rows: Tensor) -> Tensor:
        """Return the features of some rows, with fresh noise that all members share."""
        x = torch.embedding(self.features, rows)  # Copies whole rows, which indexing does not.
        if self.settings.noise is None:
            return x
        return x.addcmul_(self.balance.noise_sd, torch.randn(x.shape[1:], generator=self.generator, device=x.device))

    def reconstruction(self, latent: Tensor, x: Tensor, *batches: int) -> Tensor:
        """Return the reconstruction loss of each site: of one batch, or summed over batches of these sizes."""
        errors = losses.reconstruction(self.network.reconstructor(latent), x, self.view_widths)
        first, *rest = (each.mean(-1) for each in (errors.split(batches, -1) if batches else [errors]))
        return sum(rest, first)

    def known(self, domain: int) -> tuple[Tensor, Tensor]:
        """Return the latent features of a site's labelled cases, without noise, and their labels."""
        rows = self.labelled_rows[domain]
        latents = [self.network.embed(self.features[part][None, None], domain) for part in rows.split(CASES_AT_ONCE)]
        return torch.cat(latents, -2), self.one_hot[self.labels[:, None, rows]]

    def surprise(self) -> Tensor:
        """Return the self-information of each label, (members, cases)."""
        network, surprise = self.network, self.features.new_zeros(self.labels.shape)
        for domain, rows in enumerate(self.labelled_rows):
            latent, labels = self.known(domain)
            predicted = (
                network.vote(latent) if domain == TARGET else network.classify(latent, slice(domain - 1, domain))
            )
            surprise[:, rows] = losses.self_information(predicted, labels)[:, 0]
        return surprise
