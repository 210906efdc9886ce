"""FLARE, and any method that shares its networks, as an entry of the registry."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from flare_core.cohort import UNLABELLED, Floats, Ints
from flare_core.device import device_name, on_device, threads_for
from flare_core.errors import InputError
from flare_core.methods.calibration import sharpness
from flare_core.methods.flare.balance import Balance
from flare_core.methods.flare.case_mix import class_offsets
from flare_core.methods.flare.linear_vote import ridge_slopes, spread
from flare_core.methods.flare.networks import Network
from flare_core.methods.flare.objective import FlareTraining
from flare_core.methods.flare.settings import FEW_LABELS, PAPER, Settings
from flare_core.methods.flare.training import CASES_AT_ONCE, Training, source_batch, steps_per_epoch
from flare_core.methods.method import Classifier
from flare_core.methods.problem import NO_DOMAIN, TARGET, Problem
from flare_core.methods.scaling import Scaling
from flare_core.methods.signal import members_signal
from flare_core.progress import Progress, stage

NEVER = -1e4  # the offset of a class that no case was labelled with
SPREAD_CASES, LEAST_RIDGE = 500, 0.01


@dataclass(frozen=True, eq=False)
class FlareClassifier:
    """Any neural method's network, on the CPU in double precision, so that an answer does not depend on its batch.

    Attributes:
        slopes: (features, classes) of the linear vote; zeros without one.
        offsets: (classes,) move the threshold to my site's case mix.
        sharpness: The factor on the scores that calibrates the probabilities.
    """

    network: Network
    slopes: Floats
    offsets: Floats
    sharpness: float = 1.0

    def embed(self, features: Floats, domain: int) -> Floats:
        return np.concatenate([latent[0, 0].numpy() for latent in self._latents(features, domain)])

    def scores(self, features: Floats, domain: int) -> Floats:
        """Return log-probabilities, before the offsets."""
        votes = [self.network.vote(latent)[0, 0] for latent in self._latents(features, domain)]
        return torch.cat(votes).clamp_min(1e-300).log().numpy() + self.linear_scores(features)

    def linear_scores(self, features: Floats) -> Floats:
        """Return the linear vote's part of the scores."""
        return np.einsum("nf,fc->nc", features, self.slopes)

    def probabilities(self, features: Floats) -> Floats:
        return softmax(self.sharpness * self.scores(features, TARGET) + self.offsets, axis=1)

    @property
    def source_weights(self) -> Floats:
        return self.network.source_weights[0, : self.network.translator_in.weight.shape[1]].numpy()

    def arrays(self) -> dict[str, Floats]:
        weights = {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}
        return weights | {"slopes": self.slopes, "offsets": self.offsets, "sharpness": np.array([self.sharpness])}

    def _latents(self, features: Floats, domain: int) -> list[Tensor]:
        latents = []
        with threads_for(0):
            for part in np.array_split(features, 1 + len(features) // CASES_AT_ONCE):
                x = torch.from_numpy(part.astype(float))[None, None]
                latents.append(self.network.embed(x, max(domain, TARGET)))
        return latents


@dataclass(frozen=True)
class Neural:
    """FLARE's networks and loop, with some settings and some method's losses."""

    settings: Settings
    training: type[Training]

    @property
    def scaling(self) -> Scaling:
        return self.settings.scaling

    def fit(
        self, problem: Problem, labels: Ints, *, seed: int, device: str, progress: Progress
    ) -> tuple[list[Classifier], str]:
        problem, labels = self._allowed(problem, labels)
        teams: dict[Settings, dict[bytes, Ints]] = {}  # Members train together if they share a schedule, equals once.
        for own in labels:
            settings = self.settings.for_classes(len(set(own) - {UNLABELLED}))
            settings = replace(settings, steps_per_epoch=steps_per_epoch(settings, problem, own))
            teams.setdefault(settings, {})[own.tobytes()] = own

        def work(chosen: torch.device) -> tuple[list[Classifier], str]:
            members: dict[bytes, Classifier] = {}
            for number, (settings, team) in enumerate(teams.items()):
                rows = np.stack(list(team.values()))
                signal = members_signal(problem, rows, seed)
                training = self.training(problem, rows, signal, settings, seed=seed, device=chosen)
                training.run(stage(progress, number / len(teams), (number + 1) / len(teams)))
                members |= {own.tobytes(): self._member(training, n, problem, own) for n, own in enumerate(rows)}
            return [members[own.tobytes()] for own in labels], device_name(chosen)

        with threads_for(self._step_size(problem)), torch.enable_grad():
            return on_device(device, work, step_size=sum(map(len, teams.values())) * self._step_size(problem))

    def restore(self, arrays: Mapping[str, Floats]) -> FlareClassifier:
        weights = dict(arrays)
        slopes, offsets, factor = weights.pop("slopes"), weights.pop("offsets"), weights.pop("sharpness").item()
        return FlareClassifier(self._network(weights), slopes, offsets, factor)

    def _allowed(self, problem: Problem, labels: Ints) -> tuple[Problem, Ints]:
        """Take away all that the method may not learn from, so that no later step can reach it."""
        if not self.training.uses_sources:
            problem = problem.without_sources()
        barred = (problem.domains == NO_DOMAIN) | (problem.mine & (not self.training.uses_my_labels))
        labels = np.where(barred, UNLABELLED, labels)
        if (labels == UNLABELLED).all():
            need = "labels of two classes at my site" if self.training.uses_my_labels else "a labelled partner site"
            raise InputError(f"This method has nothing to learn from: it needs {need}.")
        return problem, labels

    def _network(self, weights: Mapping[str, Floats]) -> Network:
        _, sources, features, translator_width = weights["translator_in.weight"].shape
        latent_width, classes = weights["classifier.weight"].shape[-2:]
        settings = replace(self.settings, translator_width=translator_width, latent_width=latent_width)
        network = Network(settings, members=1, sources=sources, features=features, classes=classes).double()
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return network.requires_grad_(False)

    def _member(self, training: Training, index: int, problem: Problem, labels: Ints) -> Classifier:
        weights = {name: tensor[index : index + 1].numpy() for name, tensor in training.network.state_dict().items()}
        offsets: Floats = np.zeros(problem.classes)
        member = FlareClassifier(
            self._network(weights), np.zeros((len(problem.feature_names), problem.classes)), offsets
        )
        if self.settings.linear_vote and (labels != UNLABELLED).any():
            member = self._with_linear_vote(member, training.balance, index, problem, labels)
        taught = np.isin(np.arange(problem.classes), labels)
        labels = np.where(problem.real, labels, UNLABELLED)
        if len(set(labels) - {UNLABELLED}) < 2:
            return replace(member, offsets=np.where(taught, 0.0, NEVER), sharpness=0.0)
        scores = np.zeros((len(labels), problem.classes))
        for domain in range(1 + len(problem.sources)):
            rows = (problem.domains == domain) & (labels != UNLABELLED)
            scores[rows] = member.scores(problem.features[rows], domain)
        if self.settings.case_mix_labels is not None:
            offsets = class_offsets(scores, labels, problem.mine, halfway_labels=self.settings.case_mix_labels)
        factor = sharpness(problem, labels, scores + offsets)
        return replace(member, offsets=np.where(taught, factor * offsets, NEVER), sharpness=factor)

    def _with_linear_vote(
        self, member: FlareClassifier, balance: Balance, index: int, problem: Problem, labels: Ints
    ) -> FlareClassifier:
        """Add a ridge regression whose log-odds vary as much as the network's do."""
        sites = torch.cat([balance.target[index], balance.sources[index]]).cpu().double().numpy()
        ridge = max(balance.noise_sd[index].item() ** 2, LEAST_RIDGE)
        linear = replace(member, slopes=ridge_slopes(problem, labels, sites, q=self.settings.first_q, ridge=ridge))
        rows = np.flatnonzero((problem.domains != NO_DOMAIN) & problem.real)
        cases = problem.features[rows[:: 1 + len(rows) // SPREAD_CASES]]
        factor = spread(member.scores(cases, TARGET)) / (spread(linear.linear_scores(cases)) or 1)
        return replace(member, slopes=factor * linear.slopes)

    def _step_size(self, problem: Problem) -> int:
        settings, sources = self.settings, len(problem.sources)
        source_rows = 2 * sources * source_batch(settings, sources)
        rows = source_rows + settings.labelled_batch + settings.batch
        return 2 * problem.features.shape[1] * (source_rows * settings.translator_width + rows * settings.latent_width)


@dataclass(frozen=True)
class Flare(Neural):
    """FLARE with one preset."""

    training: type[Training] = FlareTraining


FLARE, FLARE_PAPER = Flare(replace(FEW_LABELS, linear_vote=True)), Flare(PAPER)
