"""The report's HTML, and the pages' figures as Matplotlib draws them."""

import json
import re
from base64 import b64decode

import numpy as np
import pytest
from matplotlib.figure import Figure

from flare_core.audit.figures.intervals import interval_figure
from flare_core.audit.figures.results import confusion_figure
from flare_core.exchange.report import Picture, Points, Table, Words, to_html
from flare_core.exchange.report_traces import draw_trace
from flare_core.scoring.intervals import UNDEFINED, Estimate
from flare_core.ui.text import plain

MARKUP = '<script>x</script> ![a](b.png) [c](d) "e" **f** $g$ {{ 7 * 7 }} 重症'


def test_users_text_stays_text_everywhere():
    figure = Picture.of(confusion_figure(np.eye(2, dtype=int), [MARKUP, "b"]), title=MARKUP, captions=[MARKUP])
    blocks = [Words(plain(MARKUP)), Points([plain(MARKUP)]), Table([[MARKUP] * 2], [MARKUP] * 2), figure]
    page = to_html(MARKUP, [Words(f"**Bold** {MARKUP}")], [(MARKUP, blocks), ("Empty", [])]).decode()
    assert not re.search("<script|<a |Empty", page)
    assert page.count("<img") == 1
    assert page.count("**f** $g$ {{ 7 * 7 }} 重症") == 12
    assert "<strong>Bold</strong>" in page
    drawing = b64decode(re.search('base64,([^"]+)', page)[1]).decode()
    assert "<script" not in drawing
    assert "**f** $g$ {{ 7 * 7 }} 重症" in drawing


def test_an_interval_is_drawn_where_it_lies():
    figure = interval_figure({"AUC": {"a": Estimate(0.7, 0.4, 0.8), "b": UNDEFINED}})
    panel = Figure().add_subplot()
    draw_trace(panel, json.loads(figure.to_json())["data"][0])
    whiskers, points = panel.collections
    assert whiskers.get_segments()[0] == pytest.approx(np.array([[0.4, 0], [0.8, 0]]))
    assert points.get_offsets()[0].tolist() == [0.7, 0]
    assert [text.get_text() for text in panel.texts] == ["70%"]


def test_a_confusion_matrix_keeps_the_true_class_in_rows_from_the_top():
    drawing = Picture.of(confusion_figure(np.array([[11, 22], [33, 44]]), ["a", "b"]), title="").content.decode()
    found = re.findall(r'translate\(([\d.]+) ([\d.]+)\)">(\d\d)<', drawing)
    assert [count for *_, count in sorted(found, key=lambda at: (float(at[1]), float(at[0])))] == [
        "11",
        "22",
        "33",
        "44",
    ]
