"""An estimate beside its interval."""

from collections.abc import Sequence

from biosec_review.output.model import UNDEFINED, number


def with_bounds(value: float | None, bounds: Sequence[float] | None, digits: int = 2) -> str:
    """All three are rounded alike. They get more digits where the bounds would read the same, or one would read 0."""
    if value is None or bounds is None:
        return UNDEFINED
    low, high = bounds

    def tells_apart(places: int) -> bool:
        return round(low, places) != round(high, places) and all(round(end, places) or not end for end in bounds)

    digits = next(filter(tells_apart, range(digits, digits + 4)), digits)
    return f"{number(value, digits)} [{number(low, digits)}, {number(high, digits)}]"
