"""What the plots share: their colours, their one size of text, and how much room a text takes."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import PercentFormatter

from biosec_review.text import markup_text

# From Okabe and Ito's palette, which readers with any common kind of colour blindness can tell apart.
BLUE, SKY, ORANGE, VERMILION = "#0072b2", "#56b4e9", "#e69f00", "#d55e00"
BROWN, SILVER = "#8a2f00", "#cccccc"
INK, GREY, FAINT, PAPER = "#222222", "#888888", "#e4e4e4", "#ffffff"
SCHEME_COLOURS = {INK: "ink", FAINT: "faint", PAPER: "paper", BLUE: "blue", SKY: "sky", BROWN: "brown"}
"""The colours that change with the page's scheme, and their names in its style sheet."""

TEXT_SIZE, LINE = 12, 16
"""In pixels, like every length of a plot."""

_WORD = re.compile(r"[^ _/-]*[_/-]* *")
_LETTER = re.compile(".(?:[\u0300-\u036f\u064b-\u065f\ufe0f\U0001f3fb-\U0001f3ff]|\u200d.)*")
"""A character with its accents, or an emoji with its parts."""


@contextmanager
def style() -> Iterator[None]:
    """The same look whatever the user's matplotlibrc says. Text stays text, so the reader's fonts cover any script."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "font.size": TEXT_SIZE,
                "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
                "text.parse_math": False,
                "text.color": INK,
                "svg.fonttype": "none",
                "svg.hashsalt": "biosec-review",
                "axes.facecolor": "none",
                "axes.edgecolor": GREY,
                "axes.labelcolor": INK,
                "axes.spines.top": False,
                "axes.spines.right": False,
                "axes.axisbelow": True,
                "axes.titley": 1.0,  # spares matplotlib from measuring every tick to place a title
                "xtick.color": GREY,
                "xtick.labelcolor": INK,
                "ytick.color": GREY,
                "ytick.labelcolor": INK,
                "grid.color": FAINT,
            }
        )
        yield


@cache
def _advance(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or unicodedata.category(character) == "So":
        return 1.3 * TEXT_SIZE  # an emoji's, which is wider than a Chinese character's
    font = FontProperties(family=["DejaVu Sans"], size=TEXT_SIZE)
    between, without = (
        text_to_path.get_text_width_height_descent(text, font, False)[0] for text in (f"|{character}|", "||")
    )
    return 1.03 * (between - without)


def text_width(text: str) -> float:
    """The most that a text takes. The reader's browser chooses the font, and the usual ones are narrower than this."""
    return sum(map(_advance, markup_text(text)))


def words(text: str) -> list[str]:
    """The pieces between which a line may break. The parts of a model's id count as words."""
    return _WORD.findall(markup_text(text))


def wrap(text: str, room: float) -> list[str]:
    """The whole text, in lines that fit. Nothing is cut, since similar names may differ anywhere."""
    lines = [""]
    for word in words(text):
        for piece in [word] if text_width(word.rstrip()) <= room else _LETTER.findall(word):
            if lines[-1] and piece.strip() and text_width(lines[-1] + piece.rstrip()) > room:
                lines.append("")
            lines[-1] += piece
    return [line.rstrip() for line in lines]


def percent_axis(axes: Axes, margin: float = 0.03, ticks: int = 5) -> None:
    axes.set(xlim=(-margin, 1 + margin), xticks=np.linspace(0, 1, ticks))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
