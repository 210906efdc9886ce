"""Whether the intervals, probabilities, promises and doubts hold on the nine tasks, with a simulated reader.

python -m benchmarks.trust FOLDER_OF_TABLES [--draws 6] [--labels 20] [--spot-checks 100]

In each draw the reader labels the suggested cases. The other cases' labels are the truth that the spot checks, drawn
from them at random, are held against. benchmarks/trust_unlike.py measures the finding of strange cases.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

import flare_core
from benchmarks.tasks import draws
from flare_core.cohort import UNLABELLED, Cohort, Floats, Ints
from flare_core.evaluation.assessment import Assessment
from flare_core.evaluation.evidence import Evidence
from flare_core.evaluation.operating import operating_point
from flare_core.evaluation.site_rates import site_rates
from flare_core.evaluation.trial import Trial
from flare_core.evaluation.trials import Trials
from flare_core.methods.card import Card
from flare_core.scoring.intervals import Estimate
from flare_core.scoring.reliability import reliability

SIZES, PROMISE_SIZES, AIMS = (10, 20, 40), (40, 100), (5, 10)
LABELS_AT_ONCE, RANDOM_LABELS, FLIPPED_SHARE = 2, 60, 0.1
Figures = Iterator[tuple[str, str, str, float]]  # a table, its row, its column, and a value to average


def read(cohort: Cohort, target: str, labels: int, seed: int) -> Cohort:
    """Return the cohort with only those of the target's labels that a reader who follows the suggestions gives."""
    unread = cohort.at(target)
    for _ in range(labels // LABELS_AT_ONCE):
        suggested = flare_core.suggest(cohort.without_labels(unread), target=target, count=LABELS_AT_ONCE, seed=seed)
        unread = unread & ~np.isin(cohort.case_ids, suggested)
    return cohort.without_labels(unread)


def spot_check(trials: Trials, picks: Ints) -> Trials:
    """Return the trials as they would be had these hidden cases been drawn. The model never sees their labels."""
    rest = trials.each[1]
    own = {name: getattr(rest, name)[picks] for name in ("rows", "truth", "unlike")}
    probabilities = {basis: each[picks] for basis, each in rest.probabilities.items()}
    drawn = replace(
        rest, evidence=Evidence.SPOT_CHECK, groups=np.arange(len(picks)), probabilities=probabilities, **own
    )
    return replace(trials, each=(drawn, *trials.each[1:]), drawn=drawn.truth)


def estimates(trials: Trials, card: Card) -> dict[str, Estimate]:
    scores = trials.accuracy.scores(card, card.basis, card.positive)
    found = {"sensitivity": scores.sensitivity, "specificity": scores.specificity}
    return found | {"accuracy": trials.accuracy.accuracy(card)} | vars(site_rates(trials, card, card.positive))


def coverage(found: Assessment, task: str, repeats: int, random: np.random.Generator) -> Figures:
    card, cases = found.model.card, len(found.trials.each[1].rows)
    truth = estimates(spot_check(found.trials, np.arange(cases)), card)
    for size in [size for size in SIZES if size < cases] * repeats:
        for name, estimate in estimates(spot_check(found.trials, random.permutation(cases)[:size]), card).items():
            if not np.isnan(estimate.value):
                covered = estimate.low <= truth[name].value <= estimate.high
                yield "Coverage", name, f"{size} cases", covered
                yield "Coverage by task", task, name, covered


def promises(found: Assessment, task: str, repeats: int, random: np.random.Generator) -> Figures:
    card, rest = found.model.card, found.trials.each[1]
    for one_in in AIMS:
        scores = rest.scores(
            replace(card, threshold=found.operating_point(one_in).threshold), card.basis, card.positive
        )
        kept, table = 1 - scores.sensitivity.value <= 1 / one_in, f"Miss at most 1 in {one_in}"
        yield table, task, "sensitivity", scores.sensitivity.value
        yield table, task, "specificity", scores.specificity.value
        yield table, task, "aim met", kept
        for size in PROMISE_SIZES * (repeats // 4):
            picks = random.permutation(len(rest.rows))[:size]
            promised = operating_point(spot_check(found.trials, picks), card, one_in).promised
            yield table, task, f"promised at {size}", promised
            yield table, task, "falsely promised", promised and not kept


def calibration(found: Assessment, task: str) -> Figures:
    rest, classifier = found.trials.each[1], found.model.classifier
    calibrated = rest.probabilities[found.model.card.basis]
    raw = softmax(np.log(calibrated.clip(min=1e-300)) / classifier.sharpness, axis=1)
    for name, probabilities in (("raw", raw), ("calibrated", calibrated)):
        weights = 1 / np.bincount(rest.truth)[rest.truth]
        yield (
            "Calibration",
            task,
            f"Brier, {name}",
            np.average((probabilities[:, 1] - rest.truth) ** 2, weights=weights),
        )
        yield "Calibration", task, f"gap, {name}", _gap(rest, probabilities[:, 1])


def _gap(trial: Trial, probability: Floats) -> float:
    bands = reliability(trial.truth, probability, 1, trial.groups)
    return np.mean([abs(band.probability - band.observed.value) for band in bands]) if bands else np.nan


def deferral(found: Assessment, task: str) -> Figures:
    card, rest = found.model.card, found.trials.each[1]
    deferred = rest.deferred(card)
    yield "Needs a reader", task, "deferred", deferred.mean()
    yield "Needs a reader", task, "as unlike", rest.unlike.mean()
    for name, among in (("all", None), ("the rest", ~deferred), ("the deferred", deferred)):
        yield "Needs a reader", task, f"accuracy of {name}", rest.accuracy(card, among).value


def doubts(visible: Cohort, target: str, task: str, seed: int, among: str) -> Figures:
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(visible.at(target) & visible.labelled))
    flipped, sound = np.split(rows, [round(FLIPPED_SHARE * len(rows))])
    labels = visible.labels.copy()
    labels[flipped] = 1 - labels[flipped]
    doubted = flare_core.assess(replace(visible, labels=labels), target=target, seed=seed).doubted
    for name, own in (("of flipped labels", flipped), ("of sound labels", sound)):
        yield f"Doubted among {among}", task, name, np.isin(visible.case_ids[own], doubted).mean()


def figures(options: argparse.Namespace) -> Figures:
    for task, seed, cohort in draws(options.folder, range(options.first_seed, options.first_seed + options.draws)):
        name, random = f"{task.file} {task.target} {task.positive_share or ''}", np.random.default_rng(seed)
        visible = read(cohort, task.target, options.labels, seed)
        hidden = np.where(visible.labelled, UNLABELLED, cohort.labels)
        found = flare_core.assess(visible, target=task.target, hidden_labels=hidden, seed=seed)
        yield from coverage(found, name, options.spot_checks, random)
        yield from promises(found, name, options.spot_checks, random)
        yield from calibration(found, name)
        yield from deferral(found, name)
        yield from doubts(visible, task.target, name, seed, "the suggested labels")
        unread = random.permutation(np.flatnonzero(cohort.at(task.target)))[RANDOM_LABELS:]
        yield from doubts(cohort.without_labels(unread), task.target, name, seed, f"{RANDOM_LABELS} random labels")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=6)
    parser.add_argument("--labels", type=int, default=20)
    parser.add_argument("--spot-checks", type=int, default=100, help="for each draw and size")
    parser.add_argument("--first-seed", type=int, default=4_000)
    results = pd.DataFrame(figures(parser.parse_args()), columns=["table", "row", "column", "value"])
    for title, own in results.astype({"value": float}).groupby("table", sort=False):
        table = 100 * own.pivot_table("value", "row", "column", sort=False)
        table.loc["mean"] = table.mean()
        print(f"\n{title}, in percent\n{table.round(1).to_string()}")


if __name__ == "__main__":
    main()
