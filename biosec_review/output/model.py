"""A report as a list of blocks, which each output format renders in its own way. All strings are plain text."""

from collections.abc import Sequence
from dataclasses import dataclass

UNDEFINED = "n/a"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Missing(Paragraph):
    """An analysis that the study lacks the data for. The whole report lists these at its end."""

    title: str

    @classmethod
    def of(cls, title: str, reason: str) -> "Missing":
        return cls(f"{title}: {reason}", title)


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1
    """How many leading columns hold names, and are aligned left."""
    notes: Sequence[str] = ()
    """In the whole report, one that starts with "n/a" is shown only while a cell needs it."""
    caption: str = ""


@dataclass(frozen=True)
class Image:
    """A link to a picture. Only Markdown has these."""

    path: str
    caption: str


Block = Heading | Paragraph | Table


def percent(value: float | None, digits: int = 1) -> str:
    return UNDEFINED if value is None else f"{100 * value:.{digits}f}%"


def number(value: float | None, digits: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z.{digits}f}"


def interval(bounds: Sequence[float] | None, digits: int = 2, scale: float = 1) -> str:
    """Bounds that would round to the same figure get more digits, so that no interval seems to have no width."""
    if bounds is None:
        return UNDEFINED
    low, high = bounds[0] * scale, bounds[1] * scale
    digits = next((d for d in range(digits, digits + 4) if round(low, d) != round(high, d)), digits)
    return f"[{', '.join(_bound(end, digits) if scale == 1 else number(end, digits) for end in (low, high))}]"


def _bound(value: float, digits: int) -> str:
    """A bound beside zero gets the digits that show which side it is on."""
    return number(value, next((d for d in range(digits, 7) if round(value, d)), digits))
