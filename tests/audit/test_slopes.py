from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier

from flare_core.audit.gradients import measure_slopes
from flare_core.methods.flare.method import Flare
from flare_core.methods.problem import pose
from flare_core.methods.registry import METHODS, find_method
from flare_core.progress import silent


@dataclass
class Asked:
    probabilities: object


def pushes_of(classifier, cases):
    """Return each case's pushes for its likeliest class against the next, and those two classes."""
    slopes = measure_slopes(classifier, cases, np.arange(len(cases)))
    rival, called = classifier.probabilities(cases).argsort(axis=1)[:, -2:].T
    return cases * [slopes.of(row, label)[0] for row, label in enumerate(called)], called, rival


@given(st.integers(1, 40), st.integers(2, 10), st.integers(1, 30), st.integers(0, 99))
def test_a_linear_models_pushes_are_its_weights_times_the_values(features, classes, cases, seed):
    random = np.random.default_rng(seed)
    weights, values = random.normal(0, 0.2, (features, classes)), random.normal(size=(cases, features))
    pushes, called, rival = pushes_of(Asked(lambda x: softmax(x @ weights, axis=1)), values)
    np.testing.assert_allclose(pushes, values * (weights[:, called] - weights[:, rival]).T, atol=1e-5)


def test_with_more_features_than_probes_the_few_that_count_are_still_found():
    values = np.random.default_rng(0).normal(size=(300, 5_000))
    weights = np.zeros((5_000, 2))
    weights[[7, 4_000], 1] = 1, -0.8
    pushes, called, _ = pushes_of(Asked(lambda x: softmax(x @ weights, axis=1)), values)
    np.testing.assert_allclose(pushes, values * np.outer(2 * called - 1, weights[:, 1]), atol=1e-5)


def test_a_forest_is_explained_by_the_feature_that_it_splits_on():
    values = np.random.default_rng(0).normal(size=(200, 8))
    forest = RandomForestClassifier(10, max_features=None, random_state=0).fit(values, values[:, 3] > 0)
    pushes, _, _ = pushes_of(Asked(forest.predict_proba), values)
    assert (pushes.argmax(axis=1)[abs(values[:, 3]) > 0.3] == 3).all()


def test_a_site_with_no_usable_case_has_no_slopes():
    assert not measure_slopes(Asked(None), np.ones((5, 2)), np.arange(0)).weights.size


# The slopes of GNB and KNN are too rough for this, and DANet's answer is the same all along the walk.
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", [name for name in METHODS if not name.startswith(("gnb", "knn", "danet"))])
def test_every_methods_pushes_agree_with_walking_from_the_middle_to_the_case(make_cohort, name, classes):
    method = find_method(name)
    if isinstance(method, Flare):
        method = Flare(replace(method.settings, epochs=6))
    problem = pose(make_cohort({"mine": 60, "partner": 120}, classes=classes), "mine", method.scaling)
    (classifier,), _ = method.fit(problem, problem.labels[None], seed=0, device="cpu", progress=silent)
    cases = problem.features[problem.mine].astype(float)
    pushes, called, rival = pushes_of(classifier, cases)

    def log_odds(points):
        logs, each = np.log(classifier.probabilities(points)), np.arange(len(points))
        return logs[each, called] - logs[each, rival]

    path, nudges = np.linspace(0.02, 0.98, 25)[:, None, None] * cases, 1e-5 * np.eye(cases.shape[1])
    walked = np.mean([[log_odds(at + nudge) - log_odds(at) for nudge in nudges] for at in path], axis=0).T / 1e-5
    assert np.corrcoef(pushes.ravel(), (walked * cases).ravel())[0, 1] > 0.98
    rise = log_odds(cases) - log_odds(0 * cases)
    assert abs(pushes.sum(axis=1) - rise).mean() < 0.08 * abs(rise).mean()

    def without(features):
        return log_odds(np.where(np.arange(cases.shape[1]) == features[:, None], 0, cases)).mean()

    assert without(pushes.argmax(axis=1)) < without(np.arange(len(cases)) % cases.shape[1])
