"""A map on a page: a click opens a case, a drag is a lasso, and Ctrl with the wheel zooms. `assets/map.js` draws it."""

import json
from collections.abc import Callable
from html import unescape
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from flare_core.resources import ASSETS

SCRIPT = (ASSETS / "map.js").read_text(encoding="utf-8")
HTML = """<div class="legend"></div>
<div class="map"><canvas class="points"></canvas><svg><polygon></polygon></svg><div class="tip"></div></div>"""
CSS = """
.legend button { border: 0; background: none; color: inherit; font: 12px var(--st-font); cursor: pointer; }
.legend button[aria-pressed=true] { opacity: 0.4; }
.legend canvas { width: 12px; margin-right: 4px; vertical-align: -2px; }
.map { position: relative; height: 350px; }
.points, svg { position: absolute; width: 100%; height: 100%; cursor: crosshair; touch-action: none; }
svg, .tip { pointer-events: none; }
polygon { fill: #8883; stroke: currentColor; stroke-dasharray: 3; }
.tip { position: absolute; bottom: 0; font-size: 12px; white-space: pre-line; background: var(--st-background-color); }
"""


def map_points(figure: go.Figure) -> str:
    """Return the groups of a `map_figure` as JSON. Its texts lose their escapes, since the map shows them as text."""
    return json.dumps([_group(trace) for trace in figure.data if len(trace.x)])


def map_view(points: str, key: str, on_pick: Callable[[list[int], bool], None]) -> None:
    """Show `map_points`. `on_pick` gets the rows of the cases, and whether a lasso took them."""

    def picked() -> None:
        if pick := st.session_state[key].picked:
            on_pick(pick["rows"], pick["lasso"])

    st.components.v2.component("map", html=HTML, css=CSS, js=SCRIPT)(key=key, data=points, on_picked_change=picked)


def _group(trace: Any) -> dict[str, Any]:
    marker, count = trace.marker, len(trace.x)
    looks = {"symbol": marker.symbol, "size": marker.size, "colour": marker.color}
    looks = {name: np.broadcast_to(value, count).tolist() for name, value in looks.items()}
    group = {"name": unescape(trace.name or ""), "key": {name: values[0] for name, values in looks.items()}}
    if trace.x[0] is None:  # It is there for the legend alone.
        return group | {"points": []}
    columns = looks | {
        "x": np.asarray(trace.x, float).round(4).tolist(),
        "y": np.asarray(trace.y, float).round(4).tolist(),
        "text": [unescape(text.replace("<br>", "\n")) for text in trace.hovertext],
        "row": [row for (row,) in trace.customdata] if trace.customdata else [None] * count,
    }
    return group | {"points": [dict(zip(columns, point, strict=True)) for point in zip(*columns.values(), strict=True)]}
