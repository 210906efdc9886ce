"""Measure how faithful the reasons are on the public tables, what the feature card is worth, and what each costs.

python -m benchmarks.reasons TABLES_FOLDER [faithfulness | card | cost]
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from sklearn.base import ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from streamlit.logger import set_log_level

from benchmarks.tasks import draws
from flare_core import adapt, assess, read_table
from flare_core.audit.figures.ranges import rows_that_fit
from flare_core.audit.gradients import measure_slopes
from flare_core.audit.ranges import partner_cases
from flare_core.audit.reasons import Caveat, Explainer
from flare_core.audit.telling import Telling, telling_features
from flare_core.cohort import Cohort, Floats, Ints
from flare_core.evaluation.assessment import hide_labels
from flare_core.methods.flare.method import FLARE, FlareClassifier
from flare_core.methods.method import Classifier
from flare_core.methods.model import Model
from flare_core.methods.problem import pose
from flare_core.progress import silent
from flare_core.ui.feature_card import feature_card
from flare_core.ui.runs import latest_run
from flare_core.ui.why import similar_cases, why_this_case
from flare_core.workflows.adapting import adapt_project
from flare_core.workflows.demo import synthetic_cohort
from flare_core.workflows.explaining import pack_reasons
from flare_core.workspace import Workspace

SEEDS, CASES, PATH_STEPS, TOP = range(100, 103), 60, 64, 3
DELETED_SHARE = 0.1


@dataclass(frozen=True)
class Peer:
    """A scikit-learn model, to stand for the methods that are not networks."""

    model: ClassifierMixin

    def probabilities(self, features: Floats) -> Floats:
        if isinstance(self.model, SVC):
            return expit(self.model.decision_function(features)[:, None] * [-1, 1])
        return self.model.predict_proba(features)


def integrated_gradients(classifier: FlareClassifier, cases: Floats, called: Ints, rival: Ints) -> Floats:
    path = (np.arange(PATH_STEPS)[:, None, None] + 0.5) / PATH_STEPS * cases
    points, network, each = torch.tensor(path, requires_grad=True), classifier.network, np.arange(len(cases))
    scores = network.vote(network.extract(points.flatten(0, 1)[None, None])).log().view(PATH_STEPS, len(cases), -1)
    scores = scores + points.double() @ torch.from_numpy(classifier.slopes)
    (scores[:, each, called] - scores[:, each, rival]).sum().backward()
    return classifier.sharpness * points.grad.mean(0).numpy() * cases


def deletions(classifier: Classifier, scaled: Floats, rows: Ints, seed: int) -> dict[str, float]:
    """Delete a tenth of the features, by setting them to the site's middle, and see how far the call's chance falls."""
    random, slopes = np.random.default_rng(seed), measure_slopes(classifier, scaled, rows, seed=seed)
    tried = random.permutation(rows)[:CASES]
    cases = scaled[tried]
    probabilities, each = classifier.probabilities(cases), np.arange(len(cases))
    rival, called = probabilities.argsort(axis=1)[:, -2:].T
    pushes = cases * [slopes.of(row, label)[0] for row, label in zip(tried, called, strict=True)]

    def fall(order: Floats) -> float:
        changed = cases.copy()
        changed[each[:, None], (-order).argsort(axis=1)[:, : max(round(DELETED_SHARE * cases.shape[1]), 2)]] = 0
        return 100 * (probabilities - classifier.probabilities(changed))[each, called].mean()

    found = {"ours": fall(pushes), "random": fall(random.random(cases.shape)), "most extreme": fall(abs(cases))}
    if isinstance(classifier, FlareClassifier):
        exact = integrated_gradients(classifier, cases, called, rival)
        top = each[:, None], (-abs(pushes)).argsort(axis=1)[:, :TOP]
        found["exact"] = fall(exact)
        found["r with exact"] = np.mean([np.corrcoef(pair)[0, 1] for pair in zip(pushes, exact, strict=True)])
        found["top signs as exact"] = np.mean(pushes[top] * exact[top] > 0)
    return found


def caveats(model: Model, cohort: Cohort, scaled: Floats, rows: Ints) -> dict[str, float]:
    """Return the share of the named features that get each caveat."""
    explainer = Explainer(
        card=model.card,
        slopes=measure_slopes(model.classifier, scaled, rows),
        scale=model.scale,
        cases=cohort,
        columns=pd.Index(cohort.feature_names).get_indexer(model.card.feature_names),
        reference=partner_cases(cohort, model.card.target, np.arange(len(cohort))),
    )
    calls = zip(rows, explainer.slopes.sides[:, 0], strict=True)
    counts = Counter(reason.caveat for call in calls for reason in explainer.explain(*call).reasons)
    return {caveat.name: counts[caveat] / counts.total() for caveat in Caveat}


def cohorts(folder: Path, seeds: range) -> Iterator[tuple[str, str, int, Cohort]]:
    for task, seed, cohort in draws(folder, seeds):
        if task.positive_share is None:
            yield task.file, task.target, seed, cohort
    office = read_table(folder / "office-caltech.csv.gz")
    for seed in seeds:
        yield "office-caltech", office.site_names[seed % len(office.site_names)], seed, office


def faithfulness(folder: Path) -> None:
    results = []
    for table, target, seed, cohort in cohorts(folder, SEEDS):
        visible, _ = hide_labels(cohort, target, keep_per_class=5, seed=seed)
        problem, model = pose(visible, target, FLARE.scaling), adapt(visible, target=target, seed=seed)
        scaled, rows, known = problem.features, np.flatnonzero(problem.mine), problem.labels >= 0
        found = deletions(model.classifier, scaled, rows, seed) | caveats(model, visible, scaled, rows)
        results.append({"method": "flare", "table": table} | found)
        peers = KNeighborsClassifier(15), SVC(class_weight="balanced"), RandomForestClassifier(50, random_state=seed)
        for peer in peers if problem.classes == 2 else ():
            found = deletions(Peer(peer.fit(scaled[known], problem.labels[known])), scaled, rows, seed)
            results.append({"method": type(peer).__name__, "table": "two-class tables"} | found)
    print(pd.DataFrame(results).groupby(["method", "table"]).mean().round(3).to_string())


def read_card(cases: Cohort, features: list[Telling]) -> float:
    """Return the balanced accuracy of a simulated reader, for whom each row votes for the class with the nearer bar."""
    votes, rows = np.zeros(len(cases)), np.zeros(len(cases))
    for feature in (each for each in features if len(each.ranges) == 2):
        first, second = (each.mean if feature.quantity.is_flag else each.centre for each in feature.ranges.values())
        values = cases.features[:, feature.column]
        shown = ~np.isnan(values) & (rows < rows_that_fit(2))
        votes += np.where(shown, np.sign(abs(values - first) - abs(values - second)), 0)
        rows += shown
    return 100 * balanced_accuracy_score(cases.labels, votes > 0)


def card(folder: Path) -> None:
    for _, target, _, cohort in cohorts(folder, range(1)):
        if len(cohort.classes) == 2:
            mine = cohort.take(cohort.at(target) & cohort.labelled)
            ranked = telling_features(cohort, target, most=len(cohort.feature_names))
            lots = [read_card(mine, list(np.random.default_rng(seed).permutation(ranked))) for seed in range(20)]
            print(f"{target}: the card {read_card(mine, ranked):.1f}, random features {np.mean(lots):.1f}")


def cost(_: Path) -> None:
    set_log_level("error")
    for cases, features in ((4_000, 237), (4_000, 2_000), (400, 20_000)):
        cohort = synthetic_cohort({"mine": cases // 2, "partner": cases // 2}, features=features)
        with TemporaryDirectory() as home:
            os.environ["FLARE_HOME"] = home
            print(f"{cases:,} x {features:,}:", *timings(cohort.without_labels(cohort.at("mine"))), sep="\n  ")


def timings(cohort: Cohort) -> Iterator[str]:
    project = Workspace().create("Synthetic")
    project.add_sites(cohort, origin="synthetic data")
    project.set_my_site("mine")
    adapt_project(project, {"method": "flare", "seed": 0, "device": "cpu"}, silent)
    found, view = assess(cohort, target="mine"), latest_run(project, project.snapshot())
    for name, call in {
        "keeping the reasons": lambda: pack_reasons(found),
        "why": lambda: why_this_case(view, 0),
        "similar": lambda: similar_cases(view, 0, print),
        "card": lambda: feature_card(view.snapshot, 0),
    }.items():
        first, *later = repeat(call, number=1, repeat=8)
        yield f"{name}: {median(later):.3f} s, the first time {first:.2f} s"


if __name__ == "__main__":
    for part in (faithfulness, card, cost):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(Path(sys.argv[1]))
