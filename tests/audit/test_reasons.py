import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flare_core.audit.figures.ranges import ranges_html, rows_that_fit
from flare_core.audit.ranges import Quantity, Range
from flare_core.audit.reasons import Caveat, Explainer, find_caveat
from flare_core.audit.slopes import Slopes
from flare_core.audit.telling import telling_features
from flare_core.methods.scaling import by_rank

MILD, SEVERE = Range(0, 2, 14, 20, 8), Range(15, 25, 60, 80, 42)


@pytest.mark.parametrize(
    ("value", "side", "shift", "own", "other", "caveat"),
    [
        (38, 1, 0, SEVERE, MILD, None),
        (5, -1, 0, MILD, SEVERE, None),
        (12, 1, 20, SEVERE, MILD, Caveat.SHIFTED),
        (30, -1, -25, MILD, SEVERE, Caveat.SHIFTED),
        (12, 1, 1, SEVERE, MILD, Caveat.SLIGHT),
        (38, 1, 0, MILD, SEVERE, Caveat.OPPOSED),
    ],
)
def test_a_value_that_its_ranges_contradict_gets_a_caveat(value, side, shift, own, other, caveat):
    assert find_caveat(value, side, shift, own, other) is caveat


@given(st.integers(-10, 90), st.sampled_from([-1, 1]), st.integers(-50, 50), st.permutations([MILD, SEVERE]))
def test_without_a_caveat_a_value_never_lies_in_the_other_classes_range_alone(value, side, shift, ranges):
    own, other = ranges
    assert find_caveat(value, side, shift, own, other) or not other.lower <= value <= other.upper


@pytest.mark.parametrize(
    ("column", "values", "text", "usual"),
    [
        ("volume_lesion_percent", [1, 25.2, 38.4, 60.1, 80], "38%", "25\N{EN DASH}60%"),
        ("volume_lung_ml", [3000, 3500.2, 4200.6, 5000, 6000], "4,201 mL", "3,500\N{EN DASH}5,000 mL"),
        ("intensity_lesion_mean_hu", [-700, -600, -500, -400, 0], "-500 HU", "-600 to -400 HU"),
        ("Idmn", [0.9, 0.99904, 0.99931, 0.99952, 1], "0.99931", "0.99904\N{EN DASH}0.99952"),
        ("Energy", [1e10, 2e11, 4.095e11, 6e11, 9e11], "4.1e+11", "2.0e+11 to 6.0e+11"),
        ("sex", [0, 0, 1, 1, 1], "1", "60% have 1"),
    ],
)
def test_numbers_have_their_unit_and_enough_digits(column, values, text, usual):
    values = np.array(values, dtype=float)
    quantity = Quantity.of(column, values, values[:0])
    written = [quantity.text(values[2]), quantity.usual(Range.of(values))]
    assert [each.replace("\N{MINUS SIGN}", "-") for each in written] == [text, usual]


def test_a_linear_model_is_explained_as_worked_by_hand(make_cohort):
    cohort = make_cohort({"mine": 40, "partner": 40}, features=4)
    ramp, severe = np.arange(40.0), cohort.labels[40:] == 1
    mine = np.column_stack([ramp, ramp, ramp >= 30, ramp])
    mine[38, 3] = np.nan
    theirs = np.column_stack([ramp + 100 + 50 * severe, ramp + 50 * severe, severe & (ramp > 9), ramp])
    names = ("shifted", "against", "flag", "missing")
    cohort = replace(cohort, features=np.vstack([mine, theirs]), feature_names=names)
    explainer = Explainer(
        card=SimpleNamespace(classes=cohort.classes, feature_names=names, source_weights={"partner": 1}),
        slopes=Slopes(
            rows=np.arange(40),
            sides=np.tile([1, 0], (40, 1)),
            weights=np.ones((40, 1)),
            directions=np.array([[3.0, -2, 1, 9]]),
        ),
        scale=by_rank(mine),
        cases=cohort,
        columns=np.arange(4),
        reference=cohort.take(cohort.at("partner")),
    )
    found = explainer.explain(38, 1)
    assert [(each.quantity.words, each.towards, each.caveat) for each in found.reasons] == [
        ("shifted", "severe", Caveat.SHIFTED),
        ("flag", "severe", None),
        ("against", "mild", Caveat.OPPOSED),
    ]
    assert found.reasons[1].shares == {"severe": 0.75, "mild": 0}
    top, flag = np.sqrt(3) * (77 / 40 - 1), np.sqrt(3) * (70 / 40 - 1)
    assert found.views == pytest.approx({"gray": 3 * top, "texture": flag - 2 * top})
    assert (found.missing, found.by_default) == (1, False)
    assert explainer.explain(38, 0).by_default


@pytest.fixture
def sites(make_cohort):
    """Noise; a signal; its copy; a weaker signal; the strongest signal, but in other units here; a leak; a grade."""
    cohort, random = make_cohort({"mine": 200, "partner": 200}, features=7), np.random.default_rng(0)
    values = random.normal(size=(400, 7)) + np.outer(cohort.labels, [0, 2, 0, 1, 3, 9, 9])
    values[:, 2] = values[:, 1] + random.normal(0, 0.1, 400)
    values[:200, 4] += 100
    names = ("noise", "signal", "signal again", "weaker", "shifted", "leak", "CT severity score")
    return replace(cohort, features=values, feature_names=names, set_aside={"leak": "It gives the label away."})


def test_the_card_takes_features_that_tell_carry_over_and_do_not_repeat(sites):
    names = [each.quantity.words for each in telling_features(sites, "mine", most=9)]
    assert (names[0].removesuffix(" again"), names[1]) == ("signal", "weaker")
    assert sorted(names) == sorted(sites.feature_names[:5])


def test_the_card_reads_no_label_of_its_own_site(sites):
    flipped = replace(sites, labels=np.where(sites.at("mine"), 1 - sites.labels, sites.labels))
    assert telling_features(flipped, "mine", most=5) == telling_features(sites, "mine", most=5)


@pytest.mark.filterwarnings("error")
@given(st.integers(1, 30), st.integers(0, 40), st.integers(1, 20), st.integers(2, 10), st.sampled_from([0, 0.5, 0.95]))
def test_the_card_fits_any_table(make_cohort, mine, partner, features, classes, missing):
    cohort = make_cohort({"mine": mine, "partner": partner}, classes=classes, features=max(features, classes))
    values = np.where(np.random.default_rng(0).random(cohort.features.shape) < missing, np.nan, cohort.features)
    values[0, 0] = 1
    names = tuple(f"<b>{column}" for column in range(features))
    cohort = replace(cohort, features=values[:, :features], feature_names=names, views=names)
    found = [each for each in telling_features(cohort, "mine", most=20) if not np.isnan(values[0, each.column])]
    assert sorted(each.column for each in found) == np.flatnonzero(~np.isnan(cohort.features[0])).tolist()
    shown = found[: rows_that_fit(classes)]
    html = ranges_html(shown, values[0, [each.column for each in shown]], dict.fromkeys(cohort.classes, "#000000"), "")
    legend_px, row_px = (int(re.search(rf"\.{part} {{.* height: (\d+)px", html)[1]) for part in ("legend", "row"))
    assert legend_px + row_px * len(shown) <= 480
    marks = [float(place) for place in re.findall(r'"mark" style="left: (.*)%', html)]
    assert all(-3 <= place <= 103 for place in marks)
    assert len(marks) == html.count('"name">&lt;b&gt;') == len(shown)
