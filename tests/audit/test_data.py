import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

from flare_core.audit.data import quartiles, standardise
from flare_core.audit.neighbours import nearest
from flare_core.audit.sampling import subsample


@given(st.floats(1e-9, 1e9), st.integers(-1000, 1000))
def test_standardising_matches_scipy_in_any_unit(unit, offset):
    values = np.random.default_rng(0).normal(size=(50, 3))
    expected = (values - np.median(values, axis=0)) / stats.iqr(values, axis=0, scale="normal")
    np.testing.assert_allclose(standardise((values + offset) * unit), expected, atol=1e-4)


@given(st.integers(1, 12), st.floats(0, 1))
def test_quartiles_match_pandas_with_any_share_missing(cases, missing):
    rng = np.random.default_rng(cases)
    values = np.where(rng.random((cases, 6)) < missing, np.nan, rng.normal(size=(cases, 6)))
    np.testing.assert_allclose(quartiles(values), pd.DataFrame(values).quantile([0.25, 0.5, 0.75]))


def test_standardising_copes_with_gaps_constants_rare_flags_and_wild_values():
    columns = [[np.nan] * 5, [7] * 5, [0, 0, 0, 0, 1], [1, 2, 3, 4, 1e12], [0, 2, 4, np.nan, np.nan]]
    expected = [[0] * 5, [0] * 5, [0, 0, 0, 0, 2.5], [-1.349, -0.6745, 0, 0.6745, 5], [-1.349, 0, 1.349, 0, 0]]
    np.testing.assert_allclose(standardise(np.transpose(columns)).T, expected, atol=1e-6)


def test_another_scan_of_a_learnt_patient_is_not_held_out_but_a_namesake_at_another_site_is(audit_data):
    data = audit_data(
        np.eye(5),
        ["mine"] * 4 + ["partner"],
        [0, 0, 1, -1, 1],
        learnt=[1, 0, 0, 0, 1],
        patients=np.array(list("aabcb"), dtype=object),
    )
    assert data.held_out.tolist() == [False, False, True, False, False]


def test_columns_set_aside_are_not_audited(audit_data):
    data = audit_data(np.eye(3), ["mine"] * 3, [0, 1, 0], set_aside={"feature 1": "It gives the label away."})
    assert data.features("raw", np.arange(3)).argmax(axis=0).tolist() == [0, 2]


def test_a_stage_with_the_wrong_number_of_rows_is_refused(audit_data):
    with pytest.raises(ValueError, match="3 rows"):
        audit_data(np.eye(3), ["mine"] * 3, [0, 1, 0], adapted=np.eye(2))


@given(st.integers(2, 40), st.integers(1, 50))
@example(600, 5)
def test_nearest_neighbours_match_scipy(cases, count):
    features = np.random.default_rng(cases).normal(1000, size=(cases, 4))
    expected = cdist(features, features)
    rows, distances = nearest(features, count)
    np.testing.assert_array_equal(rows, expected.argsort(axis=1)[:, 1 : count + 1])
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, 1 : count + 1])


@given(st.integers(0, 1000))
def test_a_subsample_keeps_my_labels_rare_groups_and_the_proportions(audit_data, seed):
    sites = ["mine"] * 410 + ["large"] * 600 + ["tiny"]
    data = audit_data(np.zeros((1011, 1)), sites, [1] * 10 + [-1] * 400 + [0] * 400 + [1] * 201)
    rows = subsample(data, 101, seed)
    assert np.histogram(rows, [0, 10, 410, 810, 1010, 1011])[0].tolist() == [10, 36, 36, 18, 1]
    assert rows.tolist() == subsample(data, 101, seed).tolist()


def test_a_fully_labelled_site_keeps_its_training_cases_and_leaves_room_for_partners(shifted):
    rows = subsample(shifted, 40, seed=0)
    assert set(range(10)) <= set(rows)
    assert (~shifted.mine[rows]).sum() >= 10
