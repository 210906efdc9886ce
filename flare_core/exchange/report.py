"""A report as one HTML file that needs no network and runs no script."""

import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import plotly.graph_objects as go
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

MEDIA_TYPES = {b"\x89P": "image/png", b"\xff\xd8": "image/jpeg", b"<?": "image/svg+xml"}
_EMPHASIS = MarkdownIt("zero").enable(["emphasis", "escape"])  # no links, pictures or HTML, whatever a text holds


@dataclass(frozen=True)
class Words:
    """A paragraph of Markdown, of which only emphasis is read. `tone` is "", "small" or "warning"."""

    markdown: str
    tone: str = ""


@dataclass(frozen=True)
class Table:
    """Cells of plain text. The first of each row names it. Without `heads`, it lists facts."""

    rows: Sequence[Sequence[str]]
    heads: Sequence[str] = ()


@dataclass(frozen=True)
class Picture:
    """A PNG, JPEG or SVG, with plain text above it and below each of its parts."""

    content: bytes
    title: str
    captions: Sequence[str] = ()

    @classmethod
    def of(
        cls,
        *figures: go.Figure | dict[str, Any],
        title: str,
        captions: Sequence[str] = (),
        height_px: int | None = None,
    ) -> Self:
        """Draw the pages' figures side by side."""
        from flare_core.exchange.report_figures import to_svg  # Matplotlib takes half a second to load.

        specs = [figure if isinstance(figure, dict) else json.loads(figure.to_json()) for figure in figures]
        return cls(to_svg(specs, height_px=height_px), title, captions)

    @property
    def address(self) -> str:
        """The picture as a data URL."""
        return f"data:{MEDIA_TYPES[self.content[:2]]};base64,{b64encode(self.content).decode()}"


@dataclass(frozen=True)
class Gallery:
    """Pictures of a case, side by side."""

    pictures: Sequence[Picture]


@dataclass(frozen=True)
class Points:
    """A list, each item in Markdown."""

    items: Sequence[str]


Block = Words | Table | Picture | Gallery | Points


def to_html(title: str, lead: Iterable[Block], sections: Iterable[tuple[str, Sequence[Block]]]) -> bytes:
    """Return a report: its title, what comes first, then each section that has any block under its heading."""
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    pages.filters["kind"] = lambda block: type(block).__name__
    pages.filters["markdown"] = lambda text: Markup(_EMPHASIS.renderInline(text).replace("\N{WORD JOINER}", ""))
    return pages.get_template("report.html").render(title=title, lead=lead, sections=sections).encode()
