"""The pages' plotly figures as SVG, which shows and prints without a script. It knows what `audit.figures` uses."""

import io
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from flare_core.audit.colours import GUIDE
from flare_core.exchange.report_traces import POINTS_LAYER, Spec, draw_trace, words

PAGE_INCHES, PX_AN_INCH, RASTER_DPI = 7.0, 140, 160
LEGEND_CHARACTERS, LEGEND_ROW_INCHES = 112, 0.17  # across a page
STYLE: Any = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#BBBBBB",
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "legend.columnspacing": 1,
    "legend.handletextpad": 0.3,
    "svg.fonttype": "none",  # The browser draws the text, in any script.
    "svg.hashsalt": "FLARE",
    "text.parse_math": False,
}
_style_lock = threading.Lock()  # Matplotlib's settings are global.


def to_svg(figures: Sequence[Spec], *, height_px: int | None = None) -> bytes:
    """Draw figures, given as plotly's JSON, side by side across a page with one legend. Hover texts are dropped."""
    with _style_lock, rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        height = (height_px or max(figure["layout"]["height"] for figure in figures)) / PX_AN_INCH
        page = Figure(figsize=(PAGE_INCHES, height), layout="constrained")
        legend: dict[str, Any] = {}
        places = page.add_gridspec(1, len(figures))
        for column, figure in enumerate(figures):
            panels = _panels(page, places[column], figure["layout"])
            for trace in figure["data"]:
                drawn = draw_trace(panels[trace.get("xaxis", "x")], trace)
                if trace.get("name") and trace.get("showlegend", figure["layout"].get("showlegend", True)):
                    legend.setdefault(words(trace["name"]), drawn)
            _finish(panels, figure["layout"])
        if legend:
            columns = max(LEGEND_CHARACTERS // (max(map(len, legend)) + 6), 1)
            page.set_figheight(height + LEGEND_ROW_INCHES * ((len(legend) - 1) // columns))
            page.legend(legend.values(), legend, loc="outside upper right", ncols=columns, frameon=False)
        file = io.BytesIO()
        page.savefig(file, format="svg", dpi=RASTER_DPI, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return file.getvalue()


def _axes(layout: Spec, name: str) -> tuple[Spec, Spec]:
    """Return the settings of the panel that plotly calls `x`, `x2` and so on."""
    return layout.get(f"xaxis{name[1:]}", {}), layout.get(f"yaxis{name[1:]}", {})


def _panels(page: Figure, place: Any, layout: Spec) -> dict[str, Axes]:
    names = ["x" + key.removeprefix("xaxis") for key in layout if key.startswith("xaxis")] or ["x"]
    corners = {name: [axis.get("domain", [0])[0] for axis in _axes(layout, name)] for name in names}
    lefts, bottoms = (sorted(set(side)) for side in zip(*corners.values(), strict=True))
    grid = place.subgridspec(len(bottoms), len(lefts))
    panels: dict[str, Axes] = {}
    for name, (left, bottom) in corners.items():
        shared = panels.get(_axes(layout, name)[1].get("matches", "").replace("y", "x"))
        panels[name] = page.add_subplot(grid[-1 - bottoms.index(bottom), lefts.index(left)], sharey=shared)
    return panels


def _finish(panels: Mapping[str, Axes], layout: Spec) -> None:
    notes = layout.get("annotations", [])
    panels["x"].set_title(words(layout.get("title", {}).get("text", "")))
    for panel, title in zip(panels.values(), (note for note in notes if note.get("xref") == "paper"), strict=False):
        panel.set_title(words(title["text"]))
    for note in (note for note in notes if "xref" not in note):
        panels["x"].text(note["x"], note["y"], words(note["text"]), ha="center", va="center")
    for line in layout.get("shapes", []):
        panel = panels[line.get("xref", "x")]
        spans = panel.get_xaxis_transform() if "domain" in line.get("yref", "") else panel.transData
        panel.plot([line["x0"], line["x1"]], [line["y0"], line["y1"]], ":", color=GUIDE, linewidth=0.8, transform=spans)
    for name, panel in panels.items():
        across, up = _axes(layout, name)
        _axis(panel.xaxis, across)
        _axis(panel.yaxis, up)
        panel.set(**{limits: axis["range"] for limits, axis in (("xlim", across), ("ylim", up)) if "range" in axis})
        if across.get("zeroline"):
            panel.axvline(0, color=GUIDE, linewidth=0.8)
        if "scaleanchor" in up:
            panel.set_aspect("equal")
        if not across.get("visible", True):  # A map. Its thousands of points make a smaller file as pixels.
            panel.set_rasterization_zorder(POINTS_LAYER + 0.1)
            panel.spines[:].set_visible(True)


def _axis(axis: Axis, settings: Spec) -> None:
    axis.set_visible(settings.get("visible", True))
    axis.set_label_text(words(settings.get("title", {}).get("text", "")))
    axis.set_tick_params(label1On=settings.get("showticklabels", True), gridOn=settings.get("showgrid", False))
    if "tickvals" in settings:
        axis.set_ticks(settings["tickvals"], list(map(words, settings.get("ticktext", ()))) or None)
    if style := settings.get("tickformat"):
        axis.set_major_formatter(f"{{x:{style}}}")
