from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import flare_core
from flare_core.errors import Cancelled, InputError
from flare_core.evaluation.assessment import hide_labels
from flare_core.methods.card import Basis

SITES = {"mine": 120, "partner": 100}


def few_labels(cohort, keep=5):
    return hide_labels(cohort, "mine", keep_per_class=keep)[0]


def hits(model, cohort):
    return model.predict(cohort)["prediction"].to_numpy() == cohort.label_names[cohort.at("mine")]


@pytest.mark.parametrize("method", ["flare", "flare-paper"])
def test_both_presets_learn_a_shifted_problem(make_cohort, method):
    cohort = make_cohort(SITES, gap=4)
    model = flare_core.adapt(few_labels(cohort, 15), target="mine", method=method)
    assert model.card.basis is Basis.ADAPTED
    assert hits(model, cohort).mean() > 0.8
    assert len(model.embed(cohort)) == 120


def test_three_classes_get_a_probability_each(make_cohort):
    cohort = make_cohort(SITES, classes=3, gap=4)
    model = flare_core.adapt(few_labels(cohort), target="mine")
    assert hits(model, cohort).mean() > 0.85
    np.testing.assert_allclose(model.predict(cohort).filter(like="probability_").sum(axis=1), 1)


def test_ten_classes_are_learnt_too(make_cohort):
    cohort = make_cohort({"mine": 300, "partner": 600}, classes=10, features=100, gap=8)
    assert hits(flare_core.adapt(few_labels(cohort, 3), target="mine"), cohort).mean() > 0.5


def test_a_class_that_nobody_has_is_never_predicted(make_cohort):
    cohort = replace(make_cohort(SITES), classes=("mild", "severe", "critical"))
    model = flare_core.adapt(few_labels(cohort), target="mine")
    assert set(model.predict(cohort)["prediction"]) == {"mild", "severe"}


@pytest.mark.parametrize("kept", [[], [1, 3, 5]], ids=["no labels", "one class"])
def test_without_local_labels_of_two_classes_the_source_predicts(make_cohort, kept):
    cohort = make_cohort(SITES)
    model = flare_core.adapt(cohort.without_labels(np.delete(np.arange(120), kept)), target="mine")
    assert set(model.predict(cohort)["basis"]) == {"source only"}
    assert hits(model, cohort).mean() > 0.85


def test_without_a_usable_source_the_local_labels_predict(make_cohort):
    cohort = make_cohort(SITES)
    model = flare_core.adapt(few_labels(cohort, 10).without_labels(np.arange(120, 220, 2)), target="mine")
    assert model.card.basis is Basis.LOCAL_ONLY
    assert "'partner' is not used: it has labels of one class only" in model.notes[0]
    assert hits(model, cohort).mean() > 0.75


def test_a_source_with_shuffled_labels_gets_little_weight(make_cohort):
    cohort = make_cohort(SITES | {"junk": 300})
    np.random.default_rng(0).shuffle(cohort.labels[220:])
    weights = flare_core.adapt(few_labels(cohort), target="mine").card.source_weights
    assert sum(weights.values()) == pytest.approx(1)
    assert weights["junk"] < weights["partner"]


def test_a_sicker_hospitals_patients_are_not_missed(make_cohort):
    cohort = make_cohort({"mine": 400, "partner": 400}, gap=2.5, severe_share={"mine": 0.8, "partner": 0.2})
    severe = cohort.labels[:400] == 1

    def sensitivity(keep, seed):
        visible, _ = hide_labels(cohort, "mine", keep_per_class=keep, seed=seed)
        return hits(flare_core.adapt(visible, target="mine"), cohort)[severe].mean()

    assert np.mean([sensitivity(5, seed) for seed in range(8)]) > sensitivity(0, seed=0) + 0.2


def test_a_seed_gives_one_model(make_cohort):
    cohort = few_labels(make_cohort(SITES))
    first, again, other = (flare_core.adapt(cohort, target="mine", seed=seed).predict(cohort) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first, again, check_exact=True)
    assert not first.equals(other)


def test_a_case_without_values_is_never_mild(make_cohort):
    cohort = few_labels(make_cohort(SITES))
    cohort.features[7], cohort.features[8, 1:], cohort.features[9, :2] = np.nan, np.nan, np.nan
    table = flare_core.adapt(cohort, target="mine").predict(cohort)
    assert np.flatnonzero(table["prediction"].isna()).tolist() == [7, 8]
    assert "too few" in table["note"][7]


def test_filler_and_other_units_are_never_mild(make_cohort):
    cohort = few_labels(make_cohort(SITES))
    model = flare_core.adapt(cohort, target="mine")
    cohort.features[0], cohort.features[1] = 0, cohort.features[1] * 1000
    assert np.flatnonzero(model.predict(cohort)["prediction"].isna()).tolist() == [0, 1]


def test_features_that_are_set_aside_or_empty_at_my_site_are_not_used(make_cohort):
    cohort = replace(make_cohort(SITES), set_aside={"feature 4": "is an id"})
    cohort.features[:120, 5] = np.nan
    assert {"feature 4", "feature 5"} == {*cohort.feature_names} - {
        *flare_core.adapt(cohort, target="mine").card.feature_names
    }


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"target": "elsewhere"}, "no site 'elsewhere'"),
        ({}, {"method": "other"}, "no method 'other'"),
        ({}, {"device": "abacus"}, "no device 'abacus'"),
        ({}, {"seed": -1}, "seed must be"),
        ({"positive": None}, {}, "which class is positive"),
        ({"labels": np.full(220, -1)}, {}, "nothing to learn from"),
    ],
)
def test_what_cannot_be_done_is_explained(make_cohort, change, options, message):
    with pytest.raises(InputError, match=message):
        flare_core.adapt(replace(make_cohort(SITES), **change), **{"target": "mine"} | options)


def test_cancelling_leaves_pytorch_as_it_was(make_cohort):
    def cancel(update):
        raise Cancelled

    threads = torch.get_num_threads()
    with pytest.raises(Cancelled):
        flare_core.adapt(make_cohort(SITES), target="mine", progress=cancel)
    assert torch.get_num_threads() == threads
