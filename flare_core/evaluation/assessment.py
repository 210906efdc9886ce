"""Adapting, and then trying the result against the source alone and my labels alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from flare_core.cohort import UNLABELLED, Cohort, Floats, Ints, Mask, Texts
from flare_core.errors import InputError
from flare_core.evaluation.doubts import doubted_rows
from flare_core.evaluation.independence import patient_groups
from flare_core.evaluation.operating import OperatingPoint, operating_point
from flare_core.evaluation.samples import Sample, draw_up, most_telling
from flare_core.evaluation.trial import Trial, Verdict
from flare_core.evaluation.trials import Trials
from flare_core.methods.card import Basis
from flare_core.methods.involvement import InvolvementRule, involvement
from flare_core.methods.method import Classifier, inputs
from flare_core.methods.model import Model
from flare_core.methods.problem import TARGET, Problem, pose
from flare_core.methods.registry import METHODS, Family, default_method, find_method, fit_model, permitted
from flare_core.methods.signal import source_signal
from flare_core.progress import Progress, silent, stage
from flare_core.scoring.splits import to_hide

STAND_IN = "flare"  # trains a rival on one side's labels for a method that cannot


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessment:
    """A model with its trials.

    Attributes:
        model: The same that `adapt` gives for the visible labels.
        problem: What it learnt from.
        probabilities: (my site's cases, classes).
        unlike: (my site's cases,) how each differs from the others, or "".
        doubted: The ids of the cases whose label deserves a second look, the most doubted first.
        held_out_latents: (cases of `trial`, width) from the models that predicted them.
    """

    model: Model
    trials: Trials = field(repr=False)
    problem: Problem = field(repr=False)
    probabilities: Floats = field(repr=False)
    unlike: Texts = field(repr=False)
    doubted: tuple[str, ...]
    held_out_latents: Floats = field(repr=False)

    @property
    def trial(self) -> Trial:
        """The cases on which the model is compared with its rivals."""
        return self.trials.comparison

    @property
    def verdict(self) -> Verdict:
        """Whether the source helped."""
        return self.trial.verdict(self.model.card)

    def operating_point(self, one_in: int) -> OperatingPoint:
        """Return the threshold that aims to miss at most one positive case in so many, and whether that is shown."""
        return operating_point(self.trials, self.model.card, one_in)

    def latents(self) -> Floats:
        """Return every case in the model's latent space, as (cases, width)."""
        domains, embed = self.problem.domains, self.model.classifier.embed
        latents = np.empty((len(domains), self.held_out_latents.shape[1]), dtype=np.float32)
        read = inputs(self.model.classifier, self.problem.features, self.problem.images)
        for domain in np.unique(domains):
            latents[domains == domain] = embed(read[domains == domain], domain)
        return latents


def hide_labels(cohort: Cohort, site: str, *, keep_per_class: int, seed: int = 0) -> tuple[Cohort, Ints]:
    """Return the cohort with only a few of a site's labels, and the others as `hidden_labels` for `assess`."""
    hidden = to_hide(np.where(cohort.at(site), cohort.label_names, np.array(None)), keep_per_class, seed)
    return cohort.without_labels(hidden), np.where(hidden, cohort.labels, UNLABELLED)


def assess(
    cohort: Cohort,
    *,
    target: str,
    hidden_labels: Ints | None = None,
    spot_check_labels: Ints | None = None,
    passed_over: Ints | None = None,
    method: str | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Progress = silent,
) -> Assessment:
    """Adapt, then score the model on each kind of held-out case, and its rivals on the most telling kind.

    Args:
        hidden_labels: (cases,) imported outcomes that the cohort lacks, and `UNLABELLED` elsewhere.
        spot_check_labels: (cases,) likewise, of cases that were drawn at random.
        passed_over: The classes of the cases that the draw reached, but did not hold out as they had a label.
    """
    method = method or default_method(cohort)
    nothing = np.full(len(cohort), UNLABELLED)
    spot_check, hidden = (nothing if each is None else each for each in (spot_check_labels, hidden_labels))
    if {np.shape(spot_check), np.shape(hidden)} != {nothing.shape}:
        raise InputError(f"Hidden and spot-check labels need one entry for each of the {len(cohort):,} cases.")
    site, groups, checked = cohort.at(target), patient_groups(cohort), spot_check != UNLABELLED
    cohort = cohort.without_labels(site & np.isin(groups, groups[checked]))
    drawn = np.concatenate([spot_check[site & checked], nothing[:0] if passed_over is None else passed_over])

    problem = pose(cohort, target, find_method(method).scaling)
    model = fit_model(
        cohort, problem, method=method, seed=seed, device=device, progress=stage(progress, 0, 0.3, "Training")
    )
    model = replace(model, card=model.card.with_share(drawn))
    basis, cases, place = model.card.basis, cohort.take(site), site.cumsum() - 1
    probabilities, unlike = model.answers(cases)
    refused = site & np.isnan(probabilities[place, 0])
    samples = draw_up(cohort, problem, groups, refused, spot_check=spot_check, hidden=hidden, seed=seed)
    compared = most_telling(samples)

    def retrain(name: str, own: Problem, without: list[Mask], span: tuple[float, float, str]) -> list[Classifier]:
        if not without:
            return []
        labels = np.stack([own.labels_without(cases) for cases in without])
        report = stage(progress, *span, losses=False)
        return find_method(name).fit(own, labels, seed=seed, device=device, progress=report)[0]

    learnt, left_out = permitted(problem, method), samples[-1].left_out
    ignores_mine = METHODS[method].family is Family.NO_LABELS
    rivalled = basis is Basis.ADAPTED and len(compared.rows) > 0
    as_a_fold = rivalled and not METHODS[method].needs_my_labels  # Without my labels, it is one more member of the fit.
    members, rivals = [model.classifier] * (1 + len(left_out)), {}
    if not ignores_mine:
        without = [*left_out, problem.mine] if as_a_fold else left_out
        members[1:] = retrain(method, learnt, without, (0.3, 0.8 if as_a_fold else 0.6, "Cross-validating"))
    if rivalled:
        span = (0.6, 0.8, "Training on the partner sites alone")
        alone = [members.pop()] if as_a_fold else retrain(STAND_IN, problem, [problem.mine], span)
        rivals[Basis.SOURCE_ONLY] = alone * len(members)
    if learnt.sources and len(compared.rows) and (problem.labels[problem.mine] != UNLABELLED).any():
        rivals[Basis.LOCAL_ONLY] = retrain(
            STAND_IN if ignores_mine else method,
            problem.without_sources(),
            [~problem.mine, *compared.left_out],
            (0.8, 1, "Training on my labels alone"),
        )
    source_p_value = source_signal(problem, seed).p_value

    def read(classifier: Classifier) -> Any:
        return inputs(classifier, problem.features, problem.images)

    def tried(sample: Sample) -> Trial:
        rows, models = sample.rows, {basis: members} | (rivals if sample is compared else {})
        answers = {
            name: _by_member(sample, [(each.probabilities, read(each)) for each in own]) for name, own in models.items()
        }
        return Trial(
            evidence=sample.evidence,
            rows=rows,
            truth=sample.truth,
            groups=sample.groups,
            unlike=unlike[place[rows]] != "",
            probabilities=answers | (_by_involvement(cohort, problem, sample) if sample is compared else {}),
            refused=sample.refused,
            excluded=sample.excluded,
            source_p_value=source_p_value,
        )

    trials = Trials(
        tuple(map(tried, samples)),
        compared=samples.index(compared),
        sound=probabilities[(problem.mine & ~refused)[site]],
        drawn=drawn,
        unlabelled=int((site & ~cohort.labelled & ~checked).sum()),
    )
    embeds = [(partial(each.embed, domain=TARGET), read(each)) for each in members]
    return Assessment(
        model=model,
        trials=trials,
        problem=learnt,
        probabilities=probabilities,
        unlike=unlike,
        doubted=tuple(cohort.case_ids[doubted_rows(trials.cross_validation, model.card)]),
        held_out_latents=_by_member(compared, embeds),
    )


def _by_involvement(cohort: Cohort, problem: Problem, sample: Sample) -> dict[Basis, Floats]:
    """Return the answers of the involvement-only rule, if it has one for every case."""
    labels = [problem.labels, *map(problem.labels_without, sample.left_out)]
    rules = [rule.probabilities for own in labels if (rule := InvolvementRule.fit(cohort, own, problem.mine))]
    percent = involvement(cohort)
    if len(rules) < len(labels) or np.isnan(percent[sample.rows]).any():
        return {}
    return {Basis.INVOLVEMENT: _by_member(sample, [(rule, percent) for rule in rules])}


def _by_member(sample: Sample, members: Sequence[tuple[Callable[[Any], Floats], Any]]) -> Floats:
    """Apply to each case the function of its own member, which comes with what it reads of the whole cohort."""
    parts = [function(read[sample.rows[sample.member_of == n]]) for n, (function, read) in enumerate(members)]
    return np.concatenate(parts)[sample.member_of.argsort(kind="stable").argsort()]
