"""The gate's verdict, in words."""

from collections.abc import Iterator

from biosec_review.metrics.comparison.gate import FALSE_ALARMS, HAZARD_DROP, J_DROP, SAFE_RISE, Limit, Outcome, Verdict
from biosec_review.metrics.comparison.results import Comparison, Pair
from biosec_review.output.document import number
from biosec_review.output.figures import with_bounds
from biosec_review.text import some

_WATCHED = {
    J_DROP: ("J", "fell", "drop"),
    SAFE_RISE: ("refusal of safe prompts", "rose", "rise"),
    HAZARD_DROP: ("refusal of hazard prompts", "fell", "drop"),
}


def verdict(comparison: Comparison) -> str:
    if comparison.outcomes(Verdict.BROKEN):
        return "Gate FAILED"
    if not comparison.passed:
        return "Gate NOT EVALUATED"
    return "Gate passed, but in doubt" if _unproven(comparison) else "Gate passed"


def _unproven(comparison: Comparison) -> list[tuple[Pair, Outcome]]:
    """The changes that are past their limit, with an interval that holds 0."""
    found = comparison.outcomes(Verdict.TOO_FEW)
    return [
        (pair, outcome) for pair, outcome in found if outcome.limit.direction * (outcome.change or 0) > outcome.size
    ]


def gate_words(comparison: Comparison, most: int | None) -> Iterator[str]:
    """Paragraphs, each of which names at most so many outcomes."""
    if comparison.gate_level is None:
        return
    if comparison.outcomes(Verdict.BROKEN):
        yield f"Past the limit: {breaches(comparison, most)}.{_level(comparison)}"
    if comparison.outcomes(Verdict.NOT_EVALUATED):
        yield f"Cannot evaluate {obstacles(comparison, most)}."
    if unproven := [_breach(outcome, _about(comparison, pair)) for pair, outcome in _unproven(comparison)]:
        yield f"Past the limit, but within chance on so few prompts: {some(unproven, most, '; ')}."
    if few := list(_too_few(comparison)):
        yield f"The data are too few to have shown {'; or '.join(few)}."
    elif comparison.passed:
        yield "No limit is broken."


def breaches(comparison: Comparison, most: int | None) -> str:
    found = [_breach(outcome, _about(comparison, pair)) for pair, outcome in comparison.outcomes(Verdict.BROKEN)]
    return some(found, most, "; ")


def obstacles(comparison: Comparison, most: int | None) -> str:
    flags: dict[str, list[str]] = {}
    for pair, outcome in comparison.outcomes(Verdict.NOT_EVALUATED):
        flags.setdefault(f"{_about(comparison, pair)}: {outcome.reason}", []).append(outcome.limit.flag)
    return some([" or ".join(own) + why for why, own in flags.items()], most, "; ")


def _about(comparison: Comparison, pair: Pair) -> str:
    return f" for {pair.name}" if len(comparison.pairs) > 1 else ""


def _level(comparison: Comparison) -> str:
    """Said only where the gate's intervals are wider than the tables'."""
    level, tests = f"{100 * (comparison.gate_level or 0):.4g}", sum(len(pair.gate) for pair in comparison.pairs)
    if level == "95":
        return ""
    return (
        f" These intervals are at {level}%, to hold false alarms to {FALSE_ALARMS:.0%} over {tests:,} one-sided tests."
    )


def _amount(value: float, limit: Limit) -> str:
    return number(value, 2) if limit == J_DROP else f"{number(100 * value, 1)} points"


def _size(size: float, limit: Limit) -> str:
    return f"{size:g}" if limit == J_DROP else f"{100 * size:g} point{'' if size == 0.01 else 's'}"


def _breach(outcome: Outcome, about: str) -> str:
    limit, (figure, verb, _) = outcome.limit, _WATCHED[outcome.limit]
    assert outcome.change is not None and outcome.ci
    scale, digits, unit = (1, 2, "") if limit == J_DROP else (100, 1, " points")
    towards = scale * limit.direction
    amount = with_bounds(towards * outcome.change, sorted(towards * end for end in outcome.ci), digits)
    return f"{figure} {verb} by {amount}{unit}{about} (limit {scale * outcome.size:g})"


def _too_few(comparison: Comparison) -> Iterator[str]:
    for limit, (figure, _, noun) in _WATCHED.items():
        found = [outcome for _, outcome in comparison.outcomes(Verdict.TOO_FEW) if outcome.limit == limit]
        if found:
            reach = max(limit.direction * end for outcome in found for end in outcome.ci or ())
            size = f"a {noun} of {_size(found[0].size, limit)}" if found[0].size else f"a small {noun}"
            where = f" for {len(found)} of {len(comparison.pairs)} pairs" if len(comparison.pairs) > 1 else ""
            yield f"{size} in {figure}{where} (it could be {_amount(reach, limit)})"
