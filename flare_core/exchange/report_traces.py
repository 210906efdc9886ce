"""One trace of a plotly figure, drawn with Matplotlib."""

import re
from base64 import b64decode
from collections.abc import Mapping
from html import unescape
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from numpy.typing import NDArray

Spec = Mapping[str, Any]

MARKERS = {"circle": "o", "square": "s", "diamond": "D", "triangle-up": "^", "triangle-down": "v"}
MARKERS |= {"cross": "P", "x": "X", "star": "*"}
POINTS_A_PX, LEGEND_POINTS, LONGEST_LINE = 0.5, 5, 70
POINTS_LAYER = 2.2  # above lines, and below the frame and text


def draw_trace(panel: Axes, trace: Spec) -> object:
    """Draw a trace, and return what stands for it in a legend."""
    return {"scatter": _scatter, "scattergl": _scatter, "bar": _bars, "heatmap": _cells}[trace["type"]](panel, trace)


def words(text: str) -> str:
    """Return plotly's marked-up text as plain lines, each short enough to leave room for the figure."""
    lines = (" ".join(unescape(re.sub("</?b>", "", line)).split()) for line in text.split("<br>"))
    half = LONGEST_LINE // 2
    return "\n".join(line if len(line) <= LONGEST_LINE else f"{line[:half]}…{line[-half:]}" for line in lines)


def _scatter(panel: Axes, trace: Spec) -> object:
    x, y, marker = _numbers(trace["x"]), _numbers(trace["y"]), trace.get("marker", {})
    if "lines" in trace["mode"]:
        return panel.plot(x, y, color=_colour(trace["line"]["color"]), linewidth=1.4)[0]
    symbols, colours = (np.broadcast_to(marker.get(key, "circle"), x.shape) for key in ("symbol", "color"))
    areas = np.broadcast_to(POINTS_A_PX * _numbers(marker.get("size", 6)), x.shape) ** 2
    if bars := trace.get("error_x"):
        low, high = x - _numbers(bars["arrayminus"]), x + _numbers(bars["array"])
        panel.hlines(y, low, high, color=_colour(marker["color"]), linewidth=1.3)
    if style := re.fullmatch(r"%\{x:(.*)\}", trace.get("texttemplate", "")):
        for at in zip(x[~np.isnan(x)], y[~np.isnan(x)], strict=True):
            panel.annotate(format(at[0], style[1]), at, xytext=(0, 4), textcoords="offset points", ha="center")
    key = None
    for symbol, colour in dict.fromkeys(zip(symbols, colours, strict=True)):
        rows, shape = (symbols == symbol) & (colours == colour), MARKERS[symbol.removesuffix("-open")]
        face = "none" if symbol.endswith("-open") else _colour(colour)
        edge = _colour(marker.get("line", {}).get("color", colour))
        look = {"facecolors": face, "edgecolors": edge, "linewidths": 0.5, "alpha": marker.get("opacity")}
        area = areas[rows] * (1.6 if symbol == "star" else 1)  # Matplotlib's star is slight.
        panel.scatter(x[rows], y[rows], area, marker=shape, zorder=POINTS_LAYER, **look)
        key = key or Line2D([], [], linestyle="", marker=shape, markersize=LEGEND_POINTS, color=edge, mfc=face)
    return key


def _bars(panel: Axes, trace: Spec) -> object:
    marker, x = trace["marker"], _numbers(trace["x"])
    outline = marker.get("line", {})
    colours = [_colour(colour) for colour in np.atleast_1d(marker["color"])]
    look: Any = {"color": colours, "edgecolor": _colour(outline.get("color", "none")), "linewidth": 0.4}
    if trace.get("orientation") != "h":
        return panel.bar(x, _numbers(trace["y"]), width=x[1] - x[0], **look)
    bars = panel.barh(np.arange(len(x)), x, **look)
    if "text" in trace:
        panel.bar_label(bars, list(map(words, trace["text"])), padding=3)
    return bars


def _cells(panel: Axes, trace: Spec) -> object:
    shares = _numbers(trace["z"])
    shades = LinearSegmentedColormap.from_list("shades", [_colour(colour) for _, colour in trace["colorscale"]])
    across, up = (np.arange(size + 1) - 0.5 for size in shares.shape[::-1])
    return panel.pcolormesh(across, up, shares, cmap=shades, vmin=trace["zmin"], vmax=trace["zmax"], edgecolors="white")


def _numbers(values: Any) -> NDArray[np.float64]:
    """Plotly writes a NumPy array in base 64, and NaN in a list as null."""
    if not isinstance(values, Mapping):
        return np.array(values, dtype=float)
    shape = [int(size) for size in values.get("shape", "-1").split(",")]
    return np.frombuffer(b64decode(values["bdata"]), values["dtype"]).reshape(shape).astype(float)


def _colour(colour: str) -> Any:
    if not colour.startswith("rgba"):
        return str(colour)
    *parts, opacity = map(float, re.findall(r"[\d.]+", colour))
    return (*(part / 255 for part in parts), opacity)
