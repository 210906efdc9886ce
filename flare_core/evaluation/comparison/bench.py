"""Training an arm on every partition. No method is ever handed a label of a test case."""

from dataclasses import replace
from functools import cache

import numpy as np

from flare_core.cohort import UNLABELLED, Cohort, Floats, Ints, Mask
from flare_core.errors import InputError, listing
from flare_core.evaluation.comparison.arms import Arm, Team
from flare_core.evaluation.comparison.marks import RANKED_BY, Marks, metrics
from flare_core.evaluation.comparison.partitions import Partitions, partition
from flare_core.evaluation.comparison.plan import Plan, Protocol
from flare_core.methods.method import Classifier, Method, inputs
from flare_core.methods.problem import NO_DOMAIN, TARGET, Problem, pose
from flare_core.methods.registry import find_method
from flare_core.methods.scaling import by_rank
from flare_core.methods.variants import vary
from flare_core.progress import Progress, stage
from flare_core.scoring.splits import folds
from flare_core.tables.merging import columns_by_name

FOLDS = 5
Tried = tuple[list[Floats], float | None]


class Bench:
    """A cohort, made ready for the arms of one plan. Protocols for which it has too few labels are left out."""

    def __init__(self, cohort: Cohort, plan: Plan) -> None:
        if len(cohort.classes) == 2 and cohort.positive is None:
            raise InputError(
                f"Say which class is positive, the one that must not be missed: {listing(cohort.classes)}."
            )
        self.cohort = cohort
        self._posed = cache(lambda scaling: pose(cohort, plan.target, scaling))
        self.problem: Problem = self._posed(by_rank)
        self.partitions: dict[Protocol, Partitions] = {}
        self.impossible: list[str] = []
        for protocol in plan.protocols:
            try:
                self.partitions[protocol] = partition(cohort, self.problem, plan, protocol)
            except InputError as error:
                self.impossible.append(str(error))
        if not self.partitions:
            raise InputError(f"{self.impossible[0]} Label more cases, or compare on a site that has more labels.")
        self.plan = replace(plan, protocols=tuple(self.partitions))

    def mark(self, team: Team, progress: Progress) -> list[Marks]:
        """Train and score a team. One that cannot be trained on this cohort gets the reason in place of scores."""
        return self.marks(team, [self.attempt(team, range(self.plan.partitions), progress)])

    def attempt(self, team: Team, numbers: range, progress: Progress) -> list[Tried] | str:
        """Train a team on some of the partitions, or return why it cannot be."""
        count = self.plan.partitions
        try:
            return [self._try(team, n, stage(progress, n / count, (n + 1) / count)) for n in numbers]
        except InputError as error:
            return str(error)

    def marks(self, team: Team, attempts: list[list[Tried] | str]) -> list[Marks]:
        """Score a team's attempts, which together cover the partitions in their order."""
        tried: list[Tried] = []
        for attempt in attempts:
            if isinstance(attempt, str):
                return [Marks(failure=attempt)] * len(team)
            tried += attempt
        answers, validations = zip(*tried, strict=True)
        return [
            Marks.of(self.cohort, self.partitions[arm.protocol], own, [v for v in validations if v is not None])
            for arm, own in zip(team, zip(*answers, strict=True), strict=True)
        ]

    def first_model(self, arm: Arm, progress: Progress) -> tuple[Problem, Classifier]:
        """Return the classifier of the first partition, with what it learnt from."""
        problem, train = self._posed(_method(arm).scaling), self.partitions[arm.protocol].train[:1]
        return problem, self._fit(arm, problem, np.where(train, self.cohort.labels, UNLABELLED), 0, progress)[0]

    def _try(self, team: Team, number: int, progress: Progress) -> Tried:
        """Return each arm's probabilities of one partition's test cases, and the G-mean of any cross-validation."""
        cohort, arm, scaling = self.cohort, team[0], _method(team[0]).scaling
        draw = np.random.default_rng([self.plan.seed, number, 1]).random(len(cohort))
        own = [self.partitions[each.protocol] for each in team]
        trains = [
            _thinned(drawn.train[number], cohort.labels, each.labelled_share, draw)
            for each, drawn in zip(team, own, strict=True)
        ]
        held = _held_out_in_turn(trains[0], cohort.labels, own[0].groups, self.plan.seed) if arm.validated else []
        labels = np.where([*trains, *(trains[0] & ~fold for fold in held)], cohort.labels, UNLABELLED)
        if arm.unlabelled_share == 1:
            problem = _narrowed(self._posed(scaling), arm)
            features = problem.features
        else:  # Fewer cases give another scale.
            others = self.problem.mine & ~own[0].train[number]
            kept = ~cohort.at(self.plan.target) | trains[0] | _thinned(others, others, arm.unlabelled_share, draw)
            problem, labels = pose(cohort.take(kept), self.plan.target, scaling), labels[:, kept]
            features = problem.scale(columns_by_name(cohort, problem.feature_names))
        classifiers = self._fit(arm, problem, labels, number, progress)
        tests = [*(drawn.test[number] for drawn in own), *held]
        answers = [
            each.probabilities(inputs(each, features, cohort.images)[test])
            for each, test in zip(classifiers, tests, strict=True)
        ]
        if not held:
            return answers, None
        rows = np.concatenate([np.flatnonzero(fold) for fold in held])
        return answers[:1], metrics(cohort, rows, np.concatenate(answers[1:]), own[0].groups)[RANKED_BY][0]

    def _fit(self, arm: Arm, problem: Problem, mine: Ints, number: int, progress: Progress) -> list[Classifier]:
        """Each partition has a seed of its own, or one lucky start would count ten times in a paired test."""
        blind = replace(problem, labels=np.where(problem.mine, UNLABELLED, problem.labels))
        seed = int(np.random.SeedSequence([self.plan.seed, number]).generate_state(1)[0])
        labels = np.where(problem.mine, mine, blind.labels)
        return _method(arm).fit(blind, labels, seed=seed, device=self.plan.device, progress=progress)[0]


def _held_out_in_turn(train: Mask, labels: Ints, groups: Ints, seed: int) -> list[Mask]:
    fold_of = np.full(len(train), -1)
    fold_of[train] = folds(labels[train], groups[train], FOLDS, seed)
    return [fold_of == fold for fold in np.unique(fold_of[train])]


def _method(arm: Arm) -> Method:
    return vary(find_method(arm.method), dict(arm.changes)) if arm.changes else find_method(arm.method)


def _narrowed(problem: Problem, arm: Arm) -> Problem:
    """Keep the arm's sources and views. Each site stays on its own scale, also when they are pooled."""
    if arm.pooled or arm.source:
        kept = problem.domains == 1 + problem.sources.index(arm.source) if arm.source else problem.domains > TARGET
        domains = np.where(problem.mine, TARGET, np.where(kept, 1, NO_DOMAIN))
        labels = np.where(domains == NO_DOMAIN, UNLABELLED, problem.labels)
        problem = replace(problem, domains=domains, labels=labels, sources=(arm.source or "all partner sites",))
    if arm.views:
        columns = [column for column, view in enumerate(problem.views) if view in arm.views]
        names, views = (tuple(each[column] for column in columns) for each in (problem.feature_names, problem.views))
        problem = replace(problem, features=problem.features[:, columns], feature_names=names, views=views)
    return problem


def _thinned(cases: Mask, kinds: Ints | Mask, share: float, draw: Floats) -> Mask:
    """Keep a share of the cases of each kind, and at least one. A smaller share is part of a larger."""
    kept = np.zeros_like(cases)
    for kind in np.unique(kinds[cases]):
        rows = np.flatnonzero(cases & (kinds == kind))
        kept[rows[draw[rows].argsort()[: max(round(share * len(rows)), 1)]]] = True
    return kept
