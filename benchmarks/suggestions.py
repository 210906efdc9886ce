"""Learning curves: a simulated reader labels the cases that a strategy picks, and `adapt` is scored on other cases.

python -m benchmarks.suggestions FOLDER_OF_TABLES [--tasks other] [--no-partner] [--draws 50] [--labels 10 20]
python -m benchmarks.suggestions --speed
"""

import argparse
import timeit
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import recall_score
from sklearn.model_selection import train_test_split

import flare_core
from benchmarks.tasks import draws
from flare_core.cohort import UNLABELLED, Cohort, Ints, Mask
from flare_core.evaluation.hunch import class_chances
from flare_core.evaluation.suggestion import Suggester

SCORED_SHARE = 0.4
FIRST_LABELS = 6
OTHER_TARGETS = {
    "other": (
        ("heart.csv", "disease", ("cleveland", "switzerland")),
        ("mri-quality.csv", "exclude", ("MAX_MUN", "NYU", "OLIN", "SDSU", "STANFORD", "TRINITY")),
    ),
    "ten-classes": (("office-caltech.csv.gz", None, ("amazon", "webcam")),),
}
Strategy = Callable[[Suggester, Ints, Mask, int], Ints]
"""From the truth and the closed cases to so many rows, in the order in which they are labelled."""


def suggested(suggester: Suggester, truth: Ints, closed: Mask, count: int, batch: int | None = None) -> Ints:
    """Ask in batches, or else as the Label page does: for one case, while the one before is still being read."""
    order, rows = [], np.arange(len(truth))
    while len(order) < count:
        known = order if batch else order[:-1]
        labels = np.where(np.isin(rows, known), truth, UNLABELLED)
        more = suggester.next(labels, count=batch or 1, closed=closed, pending=np.isin(rows, order[len(known) :]))
        if not len(more):
            break
        order.extend(more)
    return np.array(order)


def at_random(suggester: Suggester, truth: Ints, closed: Mask, count: int) -> Ints:
    return np.random.default_rng([suggester.seed, 2]).permutation(np.sort(suggester.rows[~closed[suggester.rows]]))


def medoids(suggester: Suggester, truth: Ints, closed: Mask, count: int) -> Ints:
    """What is suggested where there is no partner."""
    return suggested(replace(suggester, opinion=0 * suggester.opinion), truth, closed, count)


def extremes(suggester: Suggester, truth: Ints, closed: Mask, count: int) -> Ints:
    """The two ends of the partners' opinion, in turn."""
    rows = suggester.rows[suggester.opinion[:, -1].argsort()]
    rows = rows[~closed[rows]]
    return np.column_stack([rows[::-1], rows]).ravel()[: len(rows)]


def uncertain(suggester: Suggester, truth: Ints, closed: Mask, count: int) -> Ints:
    """Always the case of which the hunch is least sure."""
    order, rows = [], suggester.rows
    for _ in range(min(count, (~closed[rows]).sum())):
        labels = np.where(np.isin(rows, order[:-1]), truth[rows], UNLABELLED)
        sureness = class_chances(suggester.opinion, suggester.places, labels).max(axis=1)
        order.append(rows[(sureness + closed[rows] + np.isin(rows, order)).argmin()])
    return np.array(order)


STRATEGIES: dict[str, Strategy] = {
    "random": at_random,
    "suggested": suggested,
    "fives": partial(suggested, batch=5),
    "tens": partial(suggested, batch=10),
    "medoids": medoids,
    "extremes": extremes,
    "uncertain": uncertain,
}


def cohorts(folder: Path, tasks: str, seeds: range) -> Iterator[tuple[str, str, int, Cohort]]:
    """Yield the name, the target, the seed and the fully labelled cohort of each run."""
    if tasks == "nine":
        for task, seed, cohort in draws(folder, seeds):
            yield f"{task.target} {task.positive_share or ''}", task.target, seed, cohort
    for file, positive, targets in OTHER_TARGETS.get(tasks, ()):
        cohort = flare_core.read_table(folder / file, positive=positive)
        yield from ((target, target, seed, cohort) for target in targets for seed in seeds)


def recalls(cohort: Cohort, target: str, labelled: Ints, scored: Ints, seed: int) -> np.ndarray:
    """Return the share of each class that is recognised. A refused case is missed, as are all if there is no model."""
    visible = cohort.without_labels(np.setdiff1d(np.flatnonzero(cohort.at(target)), labelled))
    if len(set(visible.labels) - {UNLABELLED}) < 2:
        return np.zeros(len(cohort.classes))
    calls = flare_core.adapt(visible, target=target, seed=seed).predict(visible.take(scored))["prediction"]
    truth = cohort.label_names[scored]
    return recall_score(truth, calls.fillna("").to_numpy(object), labels=cohort.classes, average=None)


def curves(options: argparse.Namespace) -> Iterator[dict[str, object]]:
    for task, target, seed, whole in cohorts(options.folder, options.tasks, range(7_000, 7_000 + options.draws)):
        cohort = whole.take(whole.at(target)) if options.no_partner else whole
        mine = np.flatnonzero(cohort.at(target))
        _, scored = train_test_split(mine, test_size=SCORED_SHARE, stratify=cohort.labels[mine], random_state=seed)
        suggester = Suggester.prepare(cohort.without_labels(mine), target, seed=seed)
        closed = np.isin(np.arange(len(cohort)), scored)
        for name in options.strategies:
            order = STRATEGIES[name](suggester, cohort.labels, closed, max(FIRST_LABELS, *options.labels))
            result = {"task": task, "seed": seed, "strategy": name}
            result["found"] = 100 * (len(set(cohort.labels[order[:FIRST_LABELS]])) > 1)
            result["changes"] = 100 * (np.diff(cohort.labels[order[: max(options.labels)]]) != 0).mean()
            for count in options.labels:
                shares = recalls(cohort, target, order[:count], scored, seed)
                result[f"at {count}"] = 100 * (shares.prod() ** 0.5 if len(shares) == 2 else shares.mean())
            yield result


def show(results: pd.DataFrame) -> None:
    print(f"found: two classes within {FIRST_LABELS} labels. changes: a label differs from the one before.")
    print("at N: G-mean with N labels; with more than two classes, the mean recall. All in per cent.")
    print(results.drop(columns="seed").pivot_table(index=["task", "strategy"], sort=False).round(1).to_string())
    by_seed = results.drop(columns="task").groupby(["strategy", "seed"], sort=False).mean()
    tables = {"Mean of the tasks": by_seed}
    if "random" in by_seed.index:
        tables["Minus random, paired by draw"] = lead = by_seed.sub(by_seed.loc["random"], level="seed")
        if {"at 10", "at 20"} <= set(by_seed):
            lead["at 10, random at 20"] = by_seed["at 10"].sub(by_seed.loc["random", "at 20"], level="seed")
    tables["Gain from the count before"] = by_seed.filter(like="at ").diff(axis=1).iloc[:, 1:]
    for title, table in tables.items():
        if table.size:
            print(title, table.groupby("strategy", sort=False).agg(["mean", "sem"]).round(2).to_string(), sep="\n")


def speed(cases: int, features: int = 250) -> None:
    """Time two synthetic sites of so many cases each, with twenty labels at mine."""
    rng, rows = np.random.default_rng(0), np.arange(2 * cases)
    ids, labels = rows.astype(str).astype(object), rows % 2
    cohort = Cohort(
        case_ids=ids,
        sites=np.where(rows < cases, "mine", "partner").astype(object),
        patients=ids,
        labels=labels,
        classes=("mild", "severe"),
        positive="severe",
        features=rng.normal(size=(len(rows), features)) + 0.2 * labels[:, None],
        feature_names=tuple(map(str, range(features))),
        views=("texture",) * features,
    ).without_labels(rows[20:cases])
    prepare = partial(Suggester.prepare, cohort, "mine")
    ask = partial(prepare().next, cohort.labels, closed=rows < 0, pending=rows == 20)
    calls = {"prepare": prepare, "one case": partial(ask, count=1), "ten cases": partial(ask, count=10)}
    times = (f"{name} {1000 * min(timeit.repeat(call, number=1, repeat=3)):.0f} ms" for name, call in calls.items())
    print(f"{cases:,} cases:", ", ".join(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("folder", type=Path, nargs="?")
    what.add_argument("--speed", action="store_true")
    parser.add_argument("--tasks", choices=["nine", *OTHER_TARGETS], default="nine")
    parser.add_argument("--no-partner", action="store_true")
    parser.add_argument("--draws", type=int, default=50)
    parser.add_argument("--labels", type=int, nargs="+", default=[10, 20])
    parser.add_argument("--strategies", choices=STRATEGIES, nargs="+", default=["random", "suggested"])
    options = parser.parse_args()
    if options.speed:
        for cases in (3_000, 30_000):
            speed(cases)
    else:
        show(pd.DataFrame(curves(options)))


if __name__ == "__main__":
    main()
