"""One case's values against each class's range. It is HTML, since a reader waits for it after every key."""

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader

from flare_core.audit.colours import GUIDE, MY_SITE, UNLABELLED, translucent
from flare_core.audit.ranges import Range
from flare_core.audit.telling import Telling
from flare_core.cohort import Floats

MOST_PX, LEGEND_PX, GAP_PX, LEAST_ROW_PX = 470, 34, 20, 58
MOST_NAME_CHARACTERS = 60
LEAST_BAR = 0.03  # of a row's width, so that a bar of one value shows behind the case's mark
MOST_WRITTEN_BANDS = 4  # more are too thin for their numbers
MARGIN = 0.03  # of a row's width; a value beyond all the ranges is drawn there
TEMPLATES = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
TEMPLATES.filters["percent"] = "{:.1%}".format


def rows_that_fit(classes: int) -> int:
    """Return how many features the figure has room for."""
    return (MOST_PX - _legend_px(classes + 1)) // _row_px(classes + 1)


def ranges_html(features: Sequence[Telling], values: Floats, colours: Mapping[str, str], here: str) -> str:
    """Draw a row for each feature, on a scale of its own: a band for each class and for the case's site, `here`."""
    bands = [(name, colour, [each.ranges.get(name) for each in features]) for name, colour in colours.items()]
    bands.append((here, UNLABELLED, [each.here for each in features]))
    bands = [band for band in bands if any(band[2])]
    return TEMPLATES.get_template("ranges.html").render(
        legend=[(name, colour) for name, colour, _ in bands],
        rows=[_row(each, values[row], [ranges[row] for *_, ranges in bands]) for row, each in enumerate(features)],
        written=len(bands) <= MOST_WRITTEN_BANDS,
        legend_px=_legend_px(len(bands)),
        row_px=_row_px(len(bands)),
        band_px=_band_px(len(bands)),
        mark=MY_SITE,
        rule=translucent(GUIDE, 0.25),
    )


def _row(feature: Telling, value: float, ranges: Sequence[Range | None]) -> dict[str, Any]:
    first, last = _ends(feature, value)

    def place(value: float) -> float:
        return min(max((value - first) / (last - first), -MARGIN), 1 + MARGIN)

    def band(usual: Range) -> dict[str, Any]:
        low, lower, upper, high = map(place, _stops(feature, usual))
        length = max(upper - lower, LEAST_BAR)
        spans = {"line": (low, high - low), "bar": ((lower + upper - length) / 2, length)}
        return {"spans": spans, "usual": feature.quantity.usual(usual)}

    name, half = feature.quantity.words, MOST_NAME_CHARACTERS // 2
    return {
        "name": name
        if len(name) <= MOST_NAME_CHARACTERS
        else f"{name[:half]}…{name[-half:]}",  # Ends tell names apart.
        "value": feature.quantity.text(value),
        "place": place(value),
        "bands": [usual and band(usual) for usual in ranges],
    }


def _band_px(bands: int) -> int:
    return 14 if bands <= MOST_WRITTEN_BANDS else 7


def _row_px(bands: int) -> int:
    return max(GAP_PX + bands * _band_px(bands), LEAST_ROW_PX)


def _legend_px(bands: int) -> int:
    return LEGEND_PX * (1 if bands <= MOST_WRITTEN_BANDS else 2)


def _stops(feature: Telling, usual: Range) -> tuple[float, ...]:
    """A flag has no useful quartiles, so its band shrinks to the share of cases that have it."""
    return (usual.mean,) * 4 if feature.quantity.is_flag else (usual.low, usual.lower, usual.upper, usual.high)


def _ends(feature: Telling, value: float) -> tuple[float, float]:
    stops = [at for usual in (*feature.ranges.values(), feature.here) if usual for at in _stops(feature, usual)]
    stops += [0, 1] if feature.quantity.is_flag else []
    low, high = (min(stops), max(stops)) if stops else (value, value)
    return (low, high) if low < high else (low - abs(low) - 1, high + abs(high) + 1)
