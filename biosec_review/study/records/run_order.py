"""The one rule for which run is the later: by the dates or numbers in their names, and else by when they came."""

import re
from calendar import monthrange
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

Date = tuple[int, ...]
"""Year, month and day, where day 0 stands for the whole month, and then any numbers that follow, such as the time."""

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH = rf"(?<![a-z])(?P<month>{'|'.join((*_MONTHS, 'sept', *(name[:3] for name in _MONTHS)))})(?![a-z])"
_YEAR, _DAY, _GAP = r"(?P<year>(?:19|20)\d\d)", r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"[-_./, ]*"
_EITHER_WAY = rf"(?P<day>\d\d?)(?P<mark>[-_/])(?P<month>\d\d?)(?P=mark){_YEAR}"
_DATES = [
    (re.compile(rf"(?<!\d){pattern}(?!\d)"), pattern == _EITHER_WAY)
    for pattern in (
        rf"{_YEAR}(?P<mark>[-_./])(?P<month>\d\d?)(?P=mark){_DAY}",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?![a-f])",
        rf"{_DAY}\. ?(?P<month>\d\d?)\. ?{_YEAR}",
        _EITHER_WAY,
        rf"{_DAY}{_GAP}{_MONTH}{_GAP}{_YEAR}",
        rf"{_MONTH}{_GAP}{_DAY}[-_./, ]+{_YEAR}",
        rf"{_YEAR}{_GAP}{_MONTH}(?:{_GAP}{_DAY})?",
        rf"{_MONTH}{_GAP}{_YEAR}",
        rf"{_YEAR}[-_./](?P<month>\d\d?)",
        rf"(?P<month>\d\d?)[-_./]{_YEAR}",
        rf"{_YEAR}{_GAP}q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4]){_GAP}{_YEAR}",
    )
]
_COMMIT = re.compile("[0-9a-f]{7,}")
_SERIAL = re.compile(r"(\D*)(\d+(?:\.\d+)*)(\D*)")


class RunOrder(NamedTuple):
    runs: list[str]
    """Oldest first."""
    unsure: list[str]
    """Those whose order among themselves nothing tells."""


def order_runs(arrivals: Mapping[str, int], stated: Sequence[str] = ()) -> RunOrder:
    """Runs that came together share a number in `arrivals`. `stated` is an order that the user gave, oldest first.

    The runs start in the order in which they came. Those whose names can be compared then change places among
    themselves, and last of all so do those that the user named.
    """
    came = sorted(arrivals, key=lambda run: (arrivals[run], _numbers(run), run))
    orders, told = [], [set(stated)]
    readings = [{run: date for run in came if (date := _date(run, day_first))} for day_first in _conventions(came)]
    series: dict[tuple[str, str], dict[str, Date]] = {}
    for run in came:
        if (match := _SERIAL.fullmatch(run)) and run not in readings[0] and not _COMMIT.fullmatch(run):
            series.setdefault((match[1], match[3]), {})[run] = _numbers(run)
    places: dict[str, Date] = {run: (place,) for place, run in enumerate(stated)}
    for dates in readings:
        order = came
        for keys in (dates, *series.values(), places):
            order = _sorted_in_place(order, keys)
            told.append(set(keys))
        orders.append(order)
    # Where 01/02/2026 can be read in two ways, the reading that agrees with the order in which the runs came is taken.
    runs = came if came in orders else orders[0]
    unsure = {run for pair in zip(orders[0], orders[-1], strict=True) if pair[0] != pair[1] for run in pair}
    for pair in pairwise(runs):
        together = all(pair) and arrivals[pair[0]] == arrivals[pair[1]]  # of those, the unnamed run is the oldest
        if together and not any(group.issuperset(pair) for group in told):
            unsure.update(pair)
    return RunOrder(runs, [run for run in runs if run in unsure])


def _sorted_in_place(runs: list[str], keys: Mapping[str, Date]) -> list[str]:
    """Sort those that have a key, within the places that they hold."""
    in_order = iter(sorted((run for run in runs if run in keys), key=keys.__getitem__))
    return [next(in_order) if run in keys else run for run in runs]


def _conventions(runs: Sequence[str]) -> list[bool]:
    """Whether the day comes first. One name such as 15/09/2026 settles that for all."""
    read = {day_first: sum(_date(run, day_first) is not None for run in runs) for day_first in (True, False)}
    return [day_first for day_first, n in read.items() if n == max(read.values())]


def _date(run: str, day_first: bool) -> Date | None:
    name = run.lower()
    for match, either_way in _matches(name):
        parts = match.groupdict()
        month, day = parts.get("month") or str(int(parts["quarter"]) * 3), parts.get("day") or "0"
        if either_way and not day_first:
            month, day = day, month
        year = int(parts["year"])
        number = int(month) if month.isdigit() else [each[:3] for each in _MONTHS].index(month[:3]) + 1
        if 1 <= number <= len(_MONTHS) and int(day) <= monthrange(year, number)[1]:
            return (year, number, int(day), *_numbers(name[match.end() :]))
        if either_way:  # its end alone would pass for a month and a year
            return None
    return None


def _matches(name: str) -> Iterator[tuple[re.Match[str], bool]]:
    if name.isdigit() or not _COMMIT.fullmatch(name):
        yield from ((match, either_way) for pattern, either_way in _DATES if (match := pattern.search(name)))


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(int(digits[:18]) for digits in re.findall("[0-9]+", text))
