"""A figure with its interval. What is undefined is NaN in arrays, and None in results."""

from dataclasses import dataclass
from math import isnan

Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float | None = None
    ci: Interval | None = None
    """At 95%."""
    widened: bool = False
    """Resampling could not show all the doubt, so the interval covers Wilson's on the number of clusters."""


def width(interval: Interval) -> float:
    low, high = interval
    return high - low


def defined(value: float) -> float | None:
    return None if isnan(value) else float(value)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
