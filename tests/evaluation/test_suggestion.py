import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flare_core import InputError, read_table, suggest
from flare_core.cohort import UNLABELLED
from flare_core.evaluation.suggestion import MOST_PLANNED, Suggester, principal_components
from flare_core.tables.details import Detail


def unlabelled(cohort, site="mine"):
    return cohort.without_labels(cohort.at(site))


def rows_of(cohort, ids, site="mine"):
    return np.array([np.flatnonzero(cohort.at(site) & (cohort.case_ids == case))[0] for case in ids], dtype=int)


def read_on_the_page(cohort, count, seed=0, site="mine"):
    """Return the rows that a simulated reader is shown, each chosen while the one before is being read."""
    suggester, rows, order = Suggester.prepare(unlabelled(cohort, site), site, seed=seed), np.arange(len(cohort)), []
    for _ in range(count):
        labels = np.where(np.isin(rows, order[:-1]), cohort.labels, UNLABELLED)
        order.extend(suggester.next(labels, count=1, closed=rows < 0, pending=np.isin(rows, order[-1:])))
    return order


@given(
    size=st.integers(1, 25),
    partner=st.sampled_from([0, 1, 30]),
    classes=st.integers(2, 10),
    labelled=st.sampled_from([0, 0.3, 1]),
    count=st.integers(0, 30),
    seed=st.integers(0, 99),
)
def test_any_site_gets_distinct_unlabelled_cases_of_its_own(make_cohort, size, partner, classes, labelled, count, seed):
    cohort = make_cohort({"north": partner, "mine": size} if partner else {"mine": size}, classes=classes, seed=seed)
    rng = np.random.default_rng(seed)
    cohort.features[:, 6:][rng.random((len(cohort), 6)) < 0.3] = np.nan
    cohort = cohort.without_labels(cohort.at("mine") & (rng.random(len(cohort)) >= labelled))
    left = set(cohort.case_ids[cohort.at("mine") & ~cohort.labelled])
    ids = suggest(cohort, target="mine", count=count, seed=seed)
    assert len(ids) == len(set(ids) & left) == min(count, len(left))
    assert suggest(cohort, target="mine", count=count // 2, seed=seed) == ids[: count // 2]


@pytest.mark.parametrize("classes", [(), ("mild",)])
def test_no_label_is_needed_anywhere(make_cohort, classes):
    cohort = make_cohort({"mine": 30, "north": 30}).without_labels(np.arange(60))
    assert len(suggest(replace(cohort, classes=classes, positive=None), target="mine")) == 5


def test_cases_that_are_all_alike_are_still_offered(make_cohort):
    cohort = unlabelled(make_cohort({"mine": 6, "north": 30}))
    cohort.features[:6] = cohort.features[0]
    assert sorted(suggest(cohort, target="mine", count=9)) == sorted(cohort.case_ids[:6])


def test_a_long_list_holds_every_case_once_and_keeps_second_scans_for_last(make_cohort):
    size = MOST_PLANNED + 20
    cohort = unlabelled(make_cohort({"mine": 2 * size, "north": 30}))
    cohort = replace(cohort, patients=cohort.case_ids[np.arange(len(cohort)) // 2])
    rows = rows_of(cohort, suggest(cohort, target="mine", count=10**9))
    assert sorted(rows) == list(range(2 * size))
    assert sorted(rows[:size] // 2) == list(range(size))


def test_unusable_closed_and_pending_cases_are_never_offered(make_cohort):
    cohort = unlabelled(make_cohort({"mine": 20, "north": 30}))
    rows = np.arange(len(cohort))
    cohort.features[0], cohort.features[1], cohort.features[2, 1:] = np.nan, -999, np.nan
    cohort = replace(cohort, details={Detail.WRONG_MASKS: np.where(rows == 3, "yes", "").astype(object)})
    offered = Suggester.prepare(cohort, "mine").next(cohort.labels, count=99, closed=rows == 4, pending=rows == 5)
    assert sorted(offered) == list(range(6, 20))


def test_a_site_with_no_usable_case_gets_none(make_cohort):
    cohort = unlabelled(make_cohort({"mine": 2, "north": 30}))
    assert suggest(replace(cohort, details={Detail.WRONG_MASKS: np.full(32, "yes", object)}), target="mine") == []


def test_every_patient_comes_once_before_any_comes_twice(make_cohort):
    cohort = make_cohort({"mine": 30, "north": 30})
    cohort = replace(cohort, patients=(np.arange(60) % 10).astype(str).astype(object)).without_labels(np.arange(1, 30))
    rows = np.arange(60)
    offered = Suggester.prepare(cohort, "mine").next(cohort.labels, count=18, closed=rows < 0, pending=rows == 1)
    assert sorted(offered[:8] % 10) == list(range(2, 10))
    assert sorted(offered[8:] % 10) == list(range(10))


@pytest.mark.parametrize("sizes", [{"mine": 80, "north": 80}, {"mine": 80}])
def test_what_is_prepared_does_not_depend_on_my_labels(make_cohort, sizes):
    cohort = make_cohort(sizes)
    blank, nothing = unlabelled(cohort), np.zeros(len(cohort), bool)
    told = Suggester.prepare(cohort, "mine", seed=4).next(blank.labels, count=10, closed=nothing, pending=nothing)
    assert cohort.case_ids[told].tolist() == suggest(blank, target="mine", count=10, seed=4)


def test_without_a_partner_each_cluster_gets_a_case(make_cohort):
    cohort = make_cohort({"mine": 90}, classes=3)
    cohort.features[:] += 1e4 * np.eye(3)[cohort.labels].repeat(4, axis=1)
    assert set(cohort.labels[rows_of(cohort, suggest(unlabelled(cohort), target="mine", count=3))]) == {0, 1, 2}


def test_a_partner_whose_labels_mean_nothing_is_ignored(make_cohort):
    cohort = unlabelled(make_cohort({"mine": 80, "north": 200}))
    alone = suggest(cohort.take(cohort.at("mine")), target="mine")
    assert suggest(cohort, target="mine") != alone
    np.random.default_rng(0).shuffle(cohort.labels[80:])
    assert suggest(cohort, target="mine") == alone


@pytest.mark.parametrize("partner", [{"north": 200}, {}])
@pytest.mark.parametrize("share", [0.06, 0.94])
def test_a_rare_class_is_found_within_six_cases(make_cohort, partner, share):
    """At random, it would be in 1 - 0.94^6 = 31% of these sites."""
    found = []
    for seed in range(10):
        cohort = make_cohort({"mine": 200} | partner, severe_share={"mine": share}, seed=seed)
        cohort.features[:, 2:8] += 1.5 * cohort.labels[:, None] * cohort.features[cohort.at("mine"), 2:8].std(axis=0)
        found.append(len(set(cohort.labels[read_on_the_page(cohort, 6, seed)])) == 2)
    assert sum(found) >= 8


def test_a_grade_that_my_site_lacks_does_not_take_over_the_order(make_cohort):
    cohort = make_cohort({"mine": 300, "north": 300}, classes=3, gap=0)
    for site in cohort.site_names:
        rows = cohort.at(site)
        cohort.features[rows, :6] += 2 * cohort.labels[rows, None] * cohort.features[rows, :6].std(axis=0)
    cohort = cohort.take(~cohort.at("mine") | (cohort.labels < 2))
    assert np.bincount(cohort.labels[read_on_the_page(cohort, 40)]).min() >= 10


def test_the_order_does_not_give_the_class_away(make_cohort):
    cohorts = [make_cohort({"mine": 100, "north": 100}, gap=6, seed=seed) for seed in range(10)]
    labels = np.array([cohort.labels[read_on_the_page(cohort, 16, seed)] for seed, cohort in enumerate(cohorts)])
    assert 0.3 < (np.diff(labels) != 0).mean() < 0.75


def test_both_classes_turn_up_at_a_real_site(real_data):
    cohort = read_table(real_data / "tables" / "covid-severity.csv", positive="severe")
    found = [len(set(cohort.labels[read_on_the_page(cohort, 6, seed, "Liyuan")])) == 2 for seed in range(5)]
    assert all(found)


def test_a_rare_class_of_outliers_turns_up_in_the_end(real_data):
    cohort = read_table(real_data / "tables" / "mri-quality.csv", positive="exclude")
    assert len(set(cohort.labels[read_on_the_page(cohort, 14, site="NYU")])) == 2


@pytest.mark.parametrize(
    ("options", "message"), [({"count": -1}, "count"), ({"seed": -1}, "seed"), ({"target": "west"}, "no site 'west'")]
)
def test_bad_input_is_named(make_cohort, options, message):
    with pytest.raises(InputError, match=message):
        suggest(make_cohort({"mine": 9}), **{"target": "mine"} | options)


def test_pytorch_is_not_loaded():
    code = "import sys, flare_core; flare_core.suggest; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("shape", [(300, 120), (5, 60), (60, 3), (1, 1)])
def test_the_leading_components_are_those_of_a_full_decomposition(shape):
    random = np.random.default_rng(0)
    values = random.normal(size=(shape[0], 8)) @ random.normal(size=(8, shape[1])) + 0.1 * random.normal(size=shape)
    values -= values.mean(axis=0)
    axes, lengths, _ = np.linalg.svd(values, full_matrices=False)
    found = principal_components(values.astype(np.float32), 4)
    assert np.abs(found) == pytest.approx(np.abs(axes * lengths)[:, :4], abs=1e-3)
