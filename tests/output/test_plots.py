"""How plots lay out names and tie points to them, measured without a browser."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from biosec_review.output.model import KeyEntry
from biosec_review.output.plots.drawing import style, text_width, wrap
from biosec_review.output.plots.points import ModelPoint, in_pixels, number_points
from biosec_review.output.plots.sheet import NARROW, WIDE, Sheet, plot
from tests.support.awkward_names import NAMES


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def numbers_in(label):
    spans = re.findall(r"(\d+)(?:-(\d+))?", label)
    return [n for first, last in spans for n in range(int(first), int(last or first) + 1)]


@pytest.mark.parametrize("name", [*NAMES, "W" * 112])
def test_a_wrapped_name_fits_and_loses_nothing(name):
    lines = wrap(name, 100)
    assert max(map(text_width, lines)) <= 100
    assert "".join(lines).replace(" ", "") == name.replace(" ", "")
    assert not any(line.startswith("\u200d") or line.endswith("\u200d") for line in lines)


@pytest.mark.parametrize("width", [NARROW, WIDE])
@pytest.mark.parametrize("spread", [0, 0.03, 0.1, 0.3])
def test_each_of_19_points_in_a_corner_is_tied_to_its_own_number(width, spread):
    places = (0, 1) + spread * np.random.default_rng(1).random((19, 2)) * (1, -1)
    with style():
        sheet = Sheet(width)
        (axes,) = sheet.panels([""], 250)
        axes.set(xlim=(-0.07, 1.07), ylim=(-0.07, 1.06))
        sheet.figure.texts.clear()
        number_points(sheet, axes, [ModelPoint(n, tuple(place)) for n, place in enumerate(places, 1)])
    dots, tied = in_pixels(sheet, axes, places), []
    boxes = np.array([[box.get_xy().min(axis=0), box.get_xy().max(axis=0)] for box in axes.patches])
    for start, end in axes.collections[0].get_segments():
        ((low, high),) = [box for box in boxes if (box[0] < end).all() and (end < box[1]).all()]
        inside = [
            text for text in sheet.figure.texts if ((low < text.get_position()) & (text.get_position() < high)).all()
        ]
        numbers = numbers_in(" ".join(text.get_text() for text in inside))
        assert all(np.linalg.norm(dots[n - 1] - start) < 4 for n in numbers)
        assert not ((low < dots) & (dots < high)).all(axis=1).any()
        line = np.linspace(start, end, 100)[:, None]
        assert ((boxes[:, 0] < line) & (line < boxes[:, 1])).all(axis=2).any(axis=0).sum() == 1
        tied += numbers
    assert sorted(tied) == list(range(1, 20))


def test_a_file_has_its_key_and_plain_colours_and_a_page_has_neither():
    drawn = plot("example", "A caption.", lambda sheet: sheet.paragraph("A title"), [KeyEntry("1", "a <model>")])
    assert texts(drawn.svg) == ["A title", "1", "a <model>"] and "var(" not in drawn.svg
    assert [texts(each) for each in drawn.drawings] == [["A title"]] * 2
    assert all("var(--ink)" in each for each in drawn.drawings)
