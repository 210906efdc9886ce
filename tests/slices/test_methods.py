from dataclasses import replace

import numpy as np
import pytest
import torch

import flare_core
from flare_core.audit.gradients import measure_slopes
from flare_core.audit.heat import heat
from flare_core.errors import InputError
from flare_core.evaluation.assessment import hide_labels
from flare_core.methods import registry
from flare_core.methods.danet import method as danet
from flare_core.methods.danet.feeds import vary
from flare_core.methods.danet.network import Danet
from flare_core.methods.danet.training import Roles
from flare_core.methods.method import Sighted
from flare_core.methods.neural.mme import minimax_entropy
from flare_core.methods.patients import by_patient
from flare_core.methods.problem import pose
from flare_core.methods.scaling import by_rank
from flare_core.methods.spreading.graph import LABEL_NOISE, Graph
from flare_core.slices.encoder import load_encoder
from flare_core.slices.weights import Weights

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(autouse=True)
def short_whole_training(monkeypatch):
    monkeypatch.setattr(
        danet, "WHOLE", replace(danet.WHOLE, settings=replace(danet.WHOLE.settings, batches=45, rate=3e-3))
    )


@pytest.fixture(scope="module")
def few(slice_cohort):
    return hide_labels(slice_cohort, "mine", keep_per_class=3)[0]


@pytest.mark.parametrize(
    ("method", "device"),
    [(None, "cpu"), ("danet", "cpu"), ("danet-whole", "cpu"), pytest.param("danet", "cuda", marks=needs_gpu)],
)
def test_it_learns_from_slices_survives_its_file_and_looks_at_the_patch(few, slice_cohort, method, device):
    model, mine = flare_core.adapt(few, target="mine", method=method, device=device), slice_cohort.take(few.at("mine"))
    assert model.card.method == (method or "spreading")
    assert isinstance(model.classifier, Sighted) == (method == "danet-whole" or device == "cuda")
    assert (model.predict(mine)["prediction"] == mine.label_names).mean() > 0.9
    loaded = registry.model_from_bytes(model.to_bytes(), "the file")
    np.testing.assert_allclose(loaded.probabilities(mine.take([3])), model.probabilities(mine)[[3]], atol=0.01)

    maps = np.array([pushes * (2 * first - 1) for _, first, _, pushes in heat(model, mine)])
    lesion = maps[mine.labels == 1].mean(axis=0) - maps[mine.labels == 0].mean(axis=0)
    left, right = np.array_split(lesion, 2, axis=1)
    assert left.sum() > abs(right.sum())


def test_the_mean_of_a_heat_map_is_the_log_odds_less_a_constant(few):
    model, mine = flare_core.adapt(few, target="mine"), few.take(few.at("mine"))
    odds = np.diff(np.log(model.probabilities(mine)))[:, 0]
    means = [pushes.mean() * (2 * first - 1) for _, first, _, pushes in heat(model, mine)]
    assert np.std(odds - means) < 0.05 * odds.std()


def test_the_whole_encoder_is_assessed_on_held_out_slices(slice_cohort, monkeypatch):
    monkeypatch.setattr(danet, "WHOLE", replace(danet.WHOLE, settings=replace(danet.WHOLE.settings, batches=1)))
    cohort, hidden = hide_labels(slice_cohort, "mine", keep_per_class=1)
    found = flare_core.assess(cohort, target="mine", hidden_labels=hidden, method="danet-whole")
    assert (len(found.trial.rows), len(found.trial.probabilities), len(found.latents())) == (28, 3, 54)


def test_the_pushes_on_a_frozen_danet_add_up_to_its_log_odds(make_cohort):
    cohort = make_cohort({"mine": 30, "partner": 30})
    model = flare_core.adapt(cohort, target="mine", method="danet")
    scaled = model.scale(cohort.features[:30])
    slopes, odds = (
        measure_slopes(model.classifier, scaled, np.arange(30)),
        np.log(model.classifier.probabilities(scaled)),
    )
    np.testing.assert_allclose(
        [slopes.of(row, 1)[0] @ scaled[row] for row in range(30)], np.diff(odds)[:, 0], atol=1e-4
    )


def test_the_whole_encoder_needs_images(few):
    with pytest.raises(InputError, match="needs every site's slice images"):
        flare_core.adapt(replace(few, images=None), target="mine", method="danet-whole")


def test_prototypes_score_the_direction_alone_over_the_temperature():
    network = Danet(torch.nn.Identity(), 2, torch.tensor([True, True]), 0.05)
    network.prototypes.weight.data = torch.eye(2)
    torch.testing.assert_close(network.scores(torch.tensor([[30.0, 40.0]])), torch.tensor([[12.0, 16.0]]))


def test_a_step_of_the_classifier_raises_the_entropy_and_one_of_the_features_lowers_it():
    torch.manual_seed(0)
    weights, features = torch.randn(4, 2, requires_grad=True), torch.randn(9, 4, requires_grad=True)
    minimax_entropy(lambda latents: (latents @ weights).softmax(1), features).backward()

    def entropy(features, weights):
        return torch.distributions.Categorical(logits=features @ weights).entropy().mean()

    moved_weights, moved_features = weights - 0.1 * weights.grad, features - 0.1 * features.grad
    assert entropy(features, moved_weights) > entropy(features, weights) > entropy(moved_features, weights)


def test_folding_the_batch_norms_changes_no_feature(tiny_encoder):
    encoder, greys = load_encoder(Weights.find(tiny_encoder)), 255 * torch.rand(2, 256, 256)
    assert not any(isinstance(layer, torch.nn.BatchNorm2d) for layer in encoder.folded().modules())
    torch.testing.assert_close(encoder.folded().maps(greys), encoder.maps(greys), atol=1e-3, rtol=1e-3)


def test_a_variant_is_mirrored_and_zoomed_about_its_middle():
    greys = torch.zeros(2, 100, 100)
    greys[:, 40:60, 60:80] = 1
    mirrored, smaller = vary(greys, flips=torch.tensor([-1.0, 1]), zooms=torch.tensor([1, 0.8]))
    torch.testing.assert_close(mirrored, greys[0].flip(1), atol=1e-4, rtol=0)
    assert (smaller[50] > 0.5).nonzero()[[0, -1], 0].tolist() == [58, 73]


@pytest.mark.parametrize(("labels", "training", "validating"), [(3, 6, 0), (5, 10, 0), (6, 6, 6), (9, 12, 6)])
def test_further_labels_validate_once_there_are_enough(slice_cohort, labels, training, validating):
    problem = pose(hide_labels(slice_cohort, "mine", keep_per_class=labels)[0], "mine", by_rank)
    roles = Roles.of(problem, problem.labels, 3 if labels > 5 else 4, np.random.default_rng(0))
    assert (len(roles.mine), len(roles.validating)) == (training, validating)
    assert not set(roles.mine) & set(roles.validating)


def test_a_held_out_score_is_that_of_a_regression_without_the_case():
    torch.manual_seed(0)
    graph, targets = Graph.of(torch.randn(40, 5)), torch.randn(6, 2)
    _, held_out = graph.spread(graph.nodes[:6], targets, torch.ones(6))
    naive = graph.kernel[0, 1:6] @ torch.linalg.solve(graph.kernel[1:6, 1:6] + LABEL_NOISE * torch.eye(5), targets[1:])
    torch.testing.assert_close(held_out[0], naive, atol=1e-4, rtol=1e-3)


def test_spreading_sets_aside_a_partner_whose_labels_are_the_wrong_way_round(make_cohort):
    cohort = make_cohort({"mine": 200, "partner": 200}, gap=5)
    turned = replace(cohort, labels=np.where(cohort.at("mine"), cohort.labels, 1 - cohort.labels))
    model = flare_core.adapt(hide_labels(turned, "mine", keep_per_class=5)[0], target="mine", method="spreading")
    assert (model.predict(cohort)["prediction"] == cohort.label_names[:200]).mean() > 0.9


def test_a_patient_gets_the_mean_and_no_slice_is_hidden_by_it(few):
    card = flare_core.adapt(few, target="mine").card
    cases = replace(few.take(np.arange(8)), patients=np.array(list("aabbbccd"), dtype=object))
    covid = np.array([0.8, 0.6, 0.95, 0.02, 0.02, 0.1, np.nan, np.nan])
    table = by_patient(card, cases, np.column_stack([1 - covid, covid]), np.full(8, "", dtype=object))
    np.testing.assert_allclose(table["probability"], [0.7, 0.33, 0.1, np.nan])
    assert table["prediction"].fillna("").tolist() == ["covid", "non-covid", "non-covid", ""]
    assert table["needs_reader"].tolist() == [
        "",
        "A slice is clearly covid",
        "Some slices were not predicted",
        "Not predicted",
    ]
    assert table["case_id"][1] == cases.case_ids[2]
