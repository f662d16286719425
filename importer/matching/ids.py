"""Ids that have been through a spreadsheet, which turns `001` into `1` and `1` into `1.0`, and rounds long ones."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Mapping
from decimal import Decimal

from biosec_review.errors import ReviewError
from biosec_review.study.intake import Rows
from biosec_review.study.records.spellings import Spellings, as_number, id_key

from .respellings import ambiguity

_LONG = 10**11
"""From here on, a spreadsheet shows and saves a number as in `7.30145E+18`."""
_KEPT_DIGITS = 15
"""It keeps this many digits of any number, and writes zeros for the rest."""


class KnownIds:
    """The ids of one field. Two spellings that stand side by side, in one file or in the study, are two things."""

    def __init__(self, field: str, saved: Collection[str]) -> None:
        self._field = field
        self._known = Spellings(saved, id_key)
        self._long: list[tuple[Decimal, str]] = []
        self._remember_long(saved)
        self._places: dict[str, dict[str, str]] = {}
        """By file, where each id that was not known at once is first written."""
        self._written: dict[str, set[str]] = {}

    def see(self, rows: Rows, *, may_add: bool) -> bool:
        """Note the ids of these rows. False if one of them cannot be settled until all files are read."""
        column, written = rows.column(self._field), self._written.setdefault(rows.source, set())
        places = self._places.setdefault(rows.source, {})
        names = set(column)
        written |= names
        new = {name for name in names if name not in self._known}
        if may_add:
            clear = {name for name in new if written.issuperset(self._known.others(name)) and not _rounding(name)}
            self._add(clear)
            new -= clear
        if new - places.keys():
            first = dict(zip(reversed(column), reversed(rows.lines), strict=True))
            places |= {name: rows.where(first[name]) for name in sorted(new - places.keys(), key=first.__getitem__)}
        return not new

    def settle(self, source: str, could_be: Callable[[str, str], bool]) -> dict[str, str]:
        """The ids of a file that stand for known ones, each with that one. The rest become known themselves."""
        places = {name: place for name, place in self._places.get(source, {}).items() if name not in self._known}
        if not places:
            return {}
        own, found = Spellings(self._written[source], id_key), {}
        self._long.sort()
        for name, place in places.items():
            if (whole := self._rounded_from(name)) and whole not in own and could_be(name, whole):
                raise ReviewError(
                    f"{place}: {self._field} '{name}' has lost digits: a spreadsheet has rounded an id such as "
                    f"{whole}. Take the ids from the original file again, with their column formatted as text."
                )
            meant = [] if own.others(name) else [other for other in self._known.others(name) if could_be(name, other)]
            if len(meant) > 1:
                raise ReviewError(f"{place}: {ambiguity(self._field, name, meant)}")
            if meant:
                found[name] = meant[0]
        self._add(places.keys() - found.keys())
        return found

    def in_order(self, sources: Mapping[str, bool]) -> list[str]:
        """The order in which to settle files, each given with whether it holds only judgements.

        Those come last. Before them, a file that tells two spellings apart goes first, and one with rounded ids last.
        """

        def rank(source: str) -> tuple[bool, bool, bool]:
            unsettled = self._places.get(source)
            own = Spellings(self._written[source] if unsettled else (), id_key)
            return sources[source], any(map(_rounding, unsettled or ())), not any(map(own.others, unsettled or ()))

        return sorted(sources, key=rank)

    def _add(self, names: set[str]) -> None:
        self._known.update(names)
        self._remember_long(names)

    def _remember_long(self, names: Iterable[str]) -> None:
        numbers = ((as_number(name), name) for name in names if len(name) > 11 and name.isdigit())
        self._long += [(number, name) for number, name in numbers if number and number >= _LONG]

    def _rounded_from(self, name: str) -> str | None:
        """A known id that gives this one when it is rounded."""
        if not (span := _rounding(name)):
            return None
        at = bisect_right(self._long, span[0], key=lambda each: each[0])
        return self._long[at][1] if at < len(self._long) and self._long[at][0] < span[1] else None


def _rounding(name: str) -> tuple[Decimal, Decimal] | None:
    """If an id looks like a rounded number, the two between which the whole one lies."""
    number = as_number(name)
    if number is None or number < _LONG:
        return None
    unit = Decimal(10) ** int(number.as_tuple().exponent)
    if unit <= 1:
        unit = Decimal(10) ** (number.adjusted() + 1 - _KEPT_DIGITS)
    return (number - unit, number + unit) if unit > 1 and number % unit == 0 else None
