import subprocess
import sys

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

from flare_core.audit.embeddings import embed
from flare_core.audit.neighbours import nearest
from flare_core.audit.projections import METHODS, project, warm_up
from flare_core.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "error::FutureWarning")


def test_pca_matches_scikit_learn_up_to_sign():
    features = np.random.default_rng(0).normal(5, 1 / np.arange(1, 61), size=(200, 60))
    np.testing.assert_allclose(abs(project(features, "PCA", 0)), abs(PCA(2).fit_transform(features)), atol=1e-3)


@pytest.mark.parametrize("method", ["t-SNE", "UMAP"])
def test_neighbourhoods_are_kept_where_pca_loses_them(method):
    rng = np.random.default_rng(0)
    features = np.repeat(8 * np.eye(20), 15, axis=0) + rng.normal(size=(300, 20))
    assert trustworthiness(features, project(features, method, 0), n_neighbors=10) > 0.97
    assert trustworthiness(features, PCA(2).fit_transform(features), n_neighbors=10) < 0.9


@pytest.mark.parametrize("method", METHODS)
def test_a_seed_repeats_its_map(shifted, method):
    np.testing.assert_array_equal(*(project(shifted.adapted[:60], method, 3) for _ in range(2)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("cases", "width"), [(1, 4), (3, 4), (10, 1), (15, 40), (16, 2)])
def test_tiny_cohorts_are_mapped_and_copies_coincide(method, cases, width):
    features = np.random.default_rng(0).normal(size=(cases, width))
    points = project(np.vstack([features, features]), method, 0)
    assert points.shape == (2 * cases, 2)
    assert np.isfinite(points).all()
    np.testing.assert_allclose(points[:cases], points[cases:], atol=1e-5)


@pytest.mark.parametrize("method", ["t-SNE", "UMAP"])
@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_groups_stay_apart_in_any_unit_despite_ties_and_an_outlier(method, unit):
    groups = np.arange(120) % 3
    features = np.hstack([np.eye(120), 5 * np.eye(3)[groups]])  # All cases of a group are equally far apart.
    points = project(unit * np.vstack([features, np.full(123, 20)]), method, 0)
    assert np.isfinite(points).all()
    assert (groups[nearest(points[:120], 1)[0][:, 0]] == groups).all()


def test_an_unknown_map_is_refused():
    with pytest.raises(InputError, match="no map called 'tsne'"):
        project(np.eye(20), "tsne", 0)


def test_a_prototype_is_the_mean_of_my_training_cases(shifted):
    found = embed(shifted, "adapted", "PCA")
    assert found.prototype_classes.tolist() == [0, 1]
    np.testing.assert_allclose(
        found.prototypes, [found.points[0:10:2].mean(0), found.points[1:10:2].mean(0)], atol=1e-4
    )


@pytest.mark.parametrize("method", ["t-SNE", "UMAP"])
def test_a_prototype_lands_among_its_class(shifted, method):
    found = embed(shifted, "adapted", method, most=100)
    closest = np.linalg.norm(found.points - found.prototypes[:, None], axis=2).argmin(axis=1)
    assert shifted.cohort.labels[found.rows[closest]].tolist() == [0, 1]


def test_the_verdict_compares_mixing_with_chance(audit_data):
    # Six of my cases lie far from fifteen of the partner's: five of each one's ten neighbours are mine.
    data = audit_data(np.r_[0:6, 100:115][:, None], ["mine"] * 6 + ["partner"] * 15, [0] * 21)
    verdict = embed(data, "raw", "PCA").verdict
    assert "50% of the nearest" in verdict
    assert "would give 75%" in verdict


def test_three_unlabelled_cases_of_one_site_get_a_map_without_prototypes(audit_data):
    found = embed(audit_data([[1, np.nan], [2, 5], [4, 1]], ["mine"] * 3, [-1] * 3), "raw", "UMAP")
    assert (found.points.shape, found.prototypes.shape) == ((3, 2), (0, 2))
    assert "too few" in found.verdict


def test_warming_up_compiles_all_that_a_map_needs(shifted):
    from numba.core.event import install_recorder

    warm_up()
    with install_recorder("numba:compile") as compilations:
        embed(shifted, "raw", "t-SNE")
    assert not compilations.buffer


def test_a_page_can_draw_everything_without_loading_a_slow_library():
    script = """
import importlib, pkgutil, sys, numpy, flare_core.audit as audit
for module in pkgutil.walk_packages(audit.__path__, "flare_core.audit."):
    if module.name.split(".", 2)[2] not in ("gradients", "heat", "tsne"):  # Only workers call them.
        importlib.import_module(module.name)
audit.projections.project(numpy.eye(20), "PCA", 0)
print(*{"numba", "scipy.stats", "sklearn", "torch"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []
