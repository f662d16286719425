"""What the plots share: colours, names that are safe to draw, labels that keep apart, and repeatable SVG."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from xml.etree import ElementTree

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from biosec_review.text import markup_text

# From Okabe and Ito's palette, which readers with any common kind of colour blindness can tell apart.
BLUE, SKY, ORANGE, VERMILION = "#0072B2", "#56B4E9", "#E69F00", "#D55E00"
INK, GREY, FAINT = "#222222", "#888888", "#E4E4E4"
WIDTH = 8.0
"""Inches."""
ROW = 0.22
LONGEST_NAME = 40
_LABEL_SIZE = 8
_HALO = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.3}
_SVG, _XLINK = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"

Point = tuple[float, float]


@contextmanager
def style() -> Iterator[None]:
    """The same look whatever the user's matplotlibrc says. Text stays text, so the reader's fonts cover any script."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "font.size": 9,
                "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
                "text.parse_math": False,
                "svg.fonttype": "none",
                "svg.hashsalt": "biosec-review",
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.titlesize": 9,
                "axes.axisbelow": True,
                "grid.color": FAINT,
                "legend.frameon": False,
            }
        )
        yield


def canvas(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def label(name: str, limit: int = LONGEST_NAME) -> str:
    """A long name loses its middle, since its end often holds the version or the harness."""
    text = markup_text(name)
    return text if len(text) <= limit else f"{text[: limit // 2 - 1]}…{text[-(limit // 2) :]}"


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def label_points(
    figure: Figure, axes: Axes, points: Sequence[Point], texts: Sequence[str], avoid: Sequence[tuple[Point, Point]] = ()
) -> None:
    """Each text takes the nearest free spot, with a line to its point if that is far.

    `avoid` holds the opposite corners of what else is drawn.
    """
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    scale = 72 / figure.dpi
    places = [(x * scale, y * scale) for x, y in axes.transData.transform(points)]
    left, bottom, right, top = (edge * scale for edge in axes.get_window_extent().extents)
    boxes = [(x, y, 3.5, 3.5) for x, y in places]
    for corners in avoid:
        (x0, y0), (x1, y1) = axes.transData.transform(corners) * scale
        boxes.append(((x0 + x1) / 2, (y0 + y1) / 2, abs(x1 - x0) / 2, abs(y1 - y0) / 2))
    for text, point, (x, y) in zip(texts, points, places, strict=True):
        note = axes.annotate(
            text, point, (0, 0), textcoords="offset points", ha="center", va="center", size=_LABEL_SIZE, bbox=_HALO
        )
        wide, tall = note.get_window_extent().width * scale / 2 + 2.5, 0.65 * _LABEL_SIZE
        # A long text starts at the spot, and runs away from its point.
        spots = ((dx, dy, x + dx + math.copysign(max(wide - 6, 0), dx)) for dx, dy in _spots(x, y, places))
        free = (
            (dx, dy, middle)
            for dx, dy, middle in spots
            if left + wide < middle < right - wide
            and bottom + tall < y + dy < top - tall
            and all(abs(middle - bx) > wide + bw or abs(y + dy - by) > tall + bh for bx, by, bw, bh in boxes)
            and not any(_passes((px - x, py - y), dx, dy) for px, py in places)
        )
        dx, dy, middle = next(free, (10.0, 0.0, x + 4 + wide))
        boxes.append((middle, y + dy, wide, tall))
        note.set_position((middle - x, dy))
        line = {"arrowstyle": "-", "color": INK, "lw": 0.4, "shrinkA": 0, "shrinkB": 2, "patchA": None}
        if math.hypot(dx, dy) > 13:
            if wide > _LABEL_SIZE:  # a name could lie right across this line, where a number cannot
                boxes.append((x + dx / 2, y + dy / 2, abs(dx) / 2, abs(dy) / 2))
            near = 1 - 6 / math.hypot(dx, dy)
            axes.annotate("", point, (dx * near, dy * near), textcoords="offset points", arrowprops=line, zorder=2)


def _passes(point: tuple[float, float], dx: float, dy: float) -> bool:
    """Whether a line from the origin runs through another point, and so would seem to be that one's."""
    length = math.hypot(dx, dy)
    along, across = (point[0] * dx + point[1] * dy) / length, (point[0] * dy - point[1] * dx) / length
    return 3 < along < length and abs(across) < 3


def _spots(x: float, y: float, places: Sequence[tuple[float, float]]) -> Iterator[tuple[float, float]]:
    """Offsets for a point's text, best first. In a crowd they lead away from its middle, far enough for a line."""
    crowd = [place for place in places if math.dist(place, (x, y)) < 18]
    away = math.atan2(sum(y - cy for _, cy in crowd), sum(x - cx for cx, _ in crowd))
    for radius in range(12 if len(crowd) == 1 else 21, 200, 6):
        for turn in sorted(range(-12, 12), key=abs):
            angle = away + turn * math.pi / 12
            yield radius * math.cos(angle), radius * math.sin(angle)


def to_svg(figure: Figure, name: str, title: str) -> str:
    """Every id starts with the plot's name, so that several plots can share a page."""
    drawn = io.StringIO()
    figure.savefig(drawn, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    root = ElementTree.fromstring(drawn.getvalue())
    for element in root.iter():
        element.tag = element.tag.removeprefix(f"{{{_SVG}}}")
        if "id" in element.attrib:
            element.set("id", f"{name}-{element.attrib['id']}")
        if "clip-path" in element.attrib:
            element.set("clip-path", element.attrib["clip-path"].replace("#", f"#{name}-"))
        if target := element.attrib.pop(f"{{{_XLINK}}}href", None):
            element.set("xlink:href", target.replace("#", f"#{name}-"))
    root.attrib.update({"xmlns": _SVG, "xmlns:xlink": _XLINK, "role": "img", "aria-label": markup_text(title)})
    return ElementTree.tostring(root, encoding="unicode")
