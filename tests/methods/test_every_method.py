"""What every entry of the registry must do."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import flare_core
from flare_core.errors import InputError
from flare_core.evaluation.assessment import hide_labels
from flare_core.methods import registry
from flare_core.methods.card import Basis
from flare_core.methods.problem import pose
from flare_core.methods.registry import METHODS, Family, find_method, model_from_bytes
from flare_core.progress import silent

MINE = 90
BASES = {Family.TARGET_ONLY: Basis.LOCAL_ONLY, Family.NO_LABELS: Basis.SOURCE_ONLY}
every = pytest.mark.parametrize("name", [name for name, entry in METHODS.items() if not entry.needs_images])


@cache
def quick(name):
    method = find_method(name)
    if name == "danet":
        return replace(method, settings=replace(method.settings, batches=60, rate=1e-3))
    if name != "flare-paper":
        return method
    faster = {"rate": 2e-3, "extractor_rate": 2e-3, "classifier_rate": 2e-3}
    return replace(method, settings=replace(method.settings, epochs=30, translator_width=32, **faster))


@pytest.fixture(autouse=True)
def shortened(monkeypatch):
    monkeypatch.setattr(registry, "find_method", quick)


@pytest.fixture(scope="module")
def cohort(make_cohort):
    return make_cohort({"mine": MINE, "first": 60, "second": 60}, classes=3, gap=5)


def answers(name, problem, labels):
    """Return each member's probabilities at my site."""
    classifiers, _ = quick(name).fit(problem, np.stack(labels), seed=0, device="cpu", progress=silent)
    return [classifier.probabilities(problem.features[:MINE]) for classifier in classifiers]


def only(labels, rows):
    return np.where((np.arange(len(labels)) < MINE) & ~np.isin(np.arange(len(labels)), rows), -1, labels)


@every
def test_it_learns_three_classes_from_shifted_sites_and_survives_its_file(cohort, name):
    model = flare_core.adapt(hide_labels(cohort, "mine", keep_per_class=12)[0], target="mine", method=name)
    mine = cohort.take(cohort.at("mine"))
    probabilities = model.probabilities(mine)
    assert (probabilities.argmax(axis=1) == mine.labels).mean() > 0.75
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert model.card.basis is BASES.get(METHODS[name].family, Basis.ADAPTED)
    assert sum(model.card.source_weights.values()) == pytest.approx(float(model.card.basis is not Basis.LOCAL_ONLY))

    loaded = model_from_bytes(model.to_bytes(), "the file")
    np.testing.assert_allclose(loaded.probabilities(mine), probabilities, atol=1e-12)
    np.testing.assert_allclose(loaded.probabilities(mine.take([7])), probabilities[[7]], atol=1e-9)
    np.testing.assert_allclose(loaded.embed(cohort), model.embed(cohort), atol=1e-12)


@every
def test_no_label_reaches_it_but_those_that_it_is_given_and_may_use(make_cohort, name):
    """The second time, every label that must not matter is wrong."""
    problem = pose(make_cohort({"mine": MINE, "partner": 60}, gap=4), "mine", quick(name).scaling)
    own, family = only(problem.labels, range(10)), METHODS[name].family
    first, one_each = answers(name, problem, [own, only(problem.labels, [20, 21])])
    assert (first.argmax(axis=1) == problem.labels[:MINE]).mean() > 0.7
    assert np.isfinite(one_each).all()

    wrong = np.where(problem.mine, 1 - problem.labels, problem.labels)
    unused = {Family.TARGET_ONLY: ~problem.mine, Family.NO_LABELS: problem.mine}.get(family, False)
    changed = np.where(unused & (own >= 0), 1 - own, own)
    second, _ = answers(name, replace(problem, labels=wrong), [changed, only(wrong, range(5, 50))])
    np.testing.assert_allclose(second, first, atol=1e-3)


@every
@pytest.mark.parametrize("lacking", ["mine", "partner"])
def test_without_one_sides_labels_it_learns_from_the_other_or_says_why_not(make_cohort, name, lacking):
    cohort = make_cohort({"mine": 40, "partner": 60}, gap=5)
    visible = cohort.without_labels(cohort.at(lacking))
    entry = METHODS[name]
    needs_mine = entry.family is Family.TARGET_ONLY or entry.needs_my_labels
    if needs_mine if lacking == "mine" else entry.family is Family.NO_LABELS:
        with pytest.raises(InputError, match=r"of two classes.* another method"):
            flare_core.adapt(visible, target="mine", method=name)
    else:
        table = flare_core.adapt(visible, target="mine", method=name).predict(cohort)
        assert set(table["basis"]) == {Basis.SOURCE_ONLY if lacking == "mine" else Basis.LOCAL_ONLY}
        assert (table["prediction"] == table["known_label"]).mean() > 0.7


def test_listing_the_methods_loads_no_learning_library():
    script = "import sys, flare_core; flare_core.METHODS; print({'torch', 'skada', 'imblearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
