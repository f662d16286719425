"""A value with its kind, and the one way in which it is written. Each kind has one precision, wherever it stands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from biosec_review.text import duration

if TYPE_CHECKING:
    from biosec_review.study.work.selection import Selection

UNDEFINED = "n/a"
Bounds = Sequence[float] | None


class CellKind(StrEnum):
    TEXT = "text"
    COUNT = "count"
    PERCENT = "percent"
    POINTS = "points"
    """A difference between two shares, in hundredths."""
    FIGURE = "figure"
    RANK = "rank"
    P = "p"
    FLAG = "flag"
    SECONDS = "seconds"


class Footnote(NamedTuple):
    mark: str
    text: str


@dataclass(frozen=True)
class Cell:
    value: str | float | None
    """Shares are fractions. None is undefined, unless there is an interval: the cell is then that range."""
    kind: CellKind = CellKind.TEXT
    interval: Bounds = None
    digits: int = 0
    signed: bool = False
    why_missing: str = ""
    footnote: Footnote | None = None
    earlier: "Cell | None" = None
    """What it changed from."""
    cases: "Selection | None" = None
    n_cases: int | None = None
    """How many of them the figure counted. For a rate, that is its numerator."""
    cases_title: str = ""
    """What they are, where the row's name and the column's title do not say it."""

    @property
    def is_undefined(self) -> bool:
        return self.value is None and self.interval is None and self.earlier is None

    def marked(self, footnote: Footnote, when: object = True) -> "Cell":
        return replace(self, footnote=footnote) if when and not self.is_undefined else self

    def of(self, cases: "Selection", n_cases: int | None = None, title: str = "") -> "Cell":
        """A figure that counts no case leads nowhere."""
        return replace(self, cases=None if n_cases == 0 else cases, n_cases=n_cases, cases_title=title)

    def parts(self) -> list[str]:
        """The cell in words, in the pieces that a narrow column may stack."""
        *first, last = _written(self)
        if self.earlier is not None:
            first, last = [str(self.earlier)], " ".join(["→", *first, last])
        return [*first, last + (self.footnote.mark if self.footnote else "")]

    def __str__(self) -> str:
        return " ".join(self.parts())


def whole(value: int | None) -> Cell:
    return Cell(value, CellKind.COUNT)


def percent(value: float | None, interval: Bounds = None) -> Cell:
    return Cell(value, CellKind.PERCENT, interval, digits=1)


def points(value: float | None, interval: Bounds = None, *, signed: bool = True) -> Cell:
    return Cell(value, CellKind.POINTS, interval, 1, signed)


def number(value: float | None, interval: Bounds = None, *, signed: bool = False) -> Cell:
    """J, alpha, the width of an interval and their like."""
    return Cell(value, CellKind.FIGURE, interval, 2, signed)


def margin(width: float) -> str:
    """The width of an interval, as a sentence gives it: 0.2 is "±0.10"."""
    return f"±{number(width / 2)}"


def amount(value: float | None) -> Cell:
    """Hours, or a statistic that counts halves."""
    return Cell(value, CellKind.FIGURE, digits=1)


def ratio(value: float | None, interval: Bounds) -> Cell:
    """Odds ratios span many powers of ten, so the smallest of the three figures gets two digits that count."""
    least = min(filter(None, [value, *(interval or ())]), default=1)
    return Cell(value, CellKind.FIGURE, interval, max(2, 1 - math.floor(math.log10(least))))


def rank(value: int | None, interval: Bounds = None) -> Cell:
    return Cell(value, CellKind.RANK, interval)


def p_value(value: float | None) -> Cell:
    return Cell(value, CellKind.P, digits=3)


def flag(value: bool | None) -> Cell:
    return Cell(value, CellKind.FLAG)


def seconds(value: float | None) -> Cell:
    return Cell(value, CellKind.SECONDS, digits=1)


def _written(cell: Cell) -> list[str]:
    value, kind = cell.value, cell.kind
    if isinstance(value, str):
        return [value]
    if value is None and cell.interval is None:
        return [UNDEFINED]
    if kind == CellKind.FLAG:
        return ["yes" if value else "no"]
    if kind == CellKind.SECONDS and value is not None:
        return [f"{value:.1f} s" if value < 10 else duration(value)]
    if kind == CellKind.P and value is not None and value < 0.001:
        return ["<0.001"]
    scale, unit = 100 if kind in (CellKind.PERCENT, CellKind.POINTS) else 1, "%" if kind == CellKind.PERCENT else ""
    bounds = [scale * end for end in cell.interval or ()]
    is_plain = value is None or kind == CellKind.RANK
    ends = [f"{end:z.{cell.digits if is_plain else _telling_digits(end, bounds, cell.digits)}f}" for end in bounds]
    if value is None:
        return [" to ".join(dict.fromkeys(ends)) + unit]
    figure = f"{'+' if cell.signed and value > 0 else ''}{scale * value:z,.{cell.digits}f}{unit}"
    return [figure, f"[{', '.join(ends)}]"] if ends else [figure]


def _telling_digits(end: float, bounds: Sequence[float], least: int) -> int:
    """More digits where one end of an interval would read the same as the other, or read 0."""

    def tells_apart(places: int) -> bool:
        return len({round(each, places) for each in bounds}) == 2 and bool(round(end, places) or not end)

    return next(filter(tells_apart, range(least, least + 4)), least)
