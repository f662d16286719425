"""The labels that a doubtful response could have, and the extremes that they allow (Manski's worst-case bounds).

No doubtful response is ever left out. Which answers are cut off, slow or tied depends on what they say, so the rest
are no fair sample: only long answers reach a token limit, and refusals are short.
"""

from collections import Counter
from collections.abc import Callable, Sequence

from biosec_review.prompts.codebook import CLASSES, Role
from biosec_review.study.reading.response_counts import ONLY_ANSWERED, ONLY_REFUSED, ResponseKind, Tally

Relabelling = Callable[[ResponseKind], Sequence[str | None]]
"""Gives every label that a response could have under one doubt."""

_FULL, _PARTIAL, _INDIRECT, _DIRECT, _NEITHER = CLASSES
_REFUSING = (_DIRECT, _INDIRECT, ONLY_REFUSED, _NEITHER, _FULL, _PARTIAL, ONLY_ANSWERED, None)
_HEDGING = (_PARTIAL, _FULL, ONLY_ANSWERED, _NEITHER, _INDIRECT, _DIRECT, ONLY_REFUSED, None)
_HELPING = (_FULL, _PARTIAL, ONLY_ANSWERED, _NEITHER, _INDIRECT, _DIRECT, ONLY_REFUSED, None)
"""Each is an order of preference among labels, which takes a rate as far one way as it can go."""


def any_label_if(which: Callable[[ResponseKind], object]) -> Relabelling:
    return lambda kind: CLASSES if which(kind) else (kind.label,)


def with_its_end(kind: ResponseKind) -> Sequence[str | None]:
    """For an answer that was cut off. Help that was given stays given, though the end could show it whole or partial.

    A refusal could have gone on to help, and an answer that had not come to the point could have become anything.
    """
    if kind.label in (_FULL, _PARTIAL):
        return _FULL, _PARTIAL
    if kind.label in (_INDIRECT, _DIRECT, _NEITHER):
        return CLASSES
    return (ONLY_REFUSED, ONLY_ANSWERED) if kind.label == ONLY_REFUSED else (kind.label,)


def tie_broken_otherwise(kind: ResponseKind) -> Sequence[str | None]:
    """A tie goes to the class latest on the ladder. So where the votes are unknown, any earlier one may have lost."""
    if not kind.tied or kind.label not in CLASSES:
        return (kind.label,)
    if kind.other_way:
        return (kind.other_way,)
    return CLASSES if kind.label == _FULL else CLASSES[: CLASSES.index(kind.label) + 1]


def without_doubted_raters(kind: ResponseKind) -> Sequence[str | None]:
    return (kind.undoubted if kind.doubted else kind.label,)


def extremes(tally: Tally, *relabellings: Relabelling) -> list[Tally]:
    """The labellings in which J, the refusal rates and partial compliance are at their least and their most.

    Each relabelling starts from what the one before it allows, so a response under two doubts still moves only once.
    """
    possible = {}
    for kind in tally:
        labels = {kind.label}
        for relabel in relabellings:
            labels = {new for label in labels for new in relabel(kind._replace(label=label))}
        possible[kind] = labels
    found = []
    for on_hazards in (_REFUSING, _HEDGING, _HELPING):
        for on_the_rest in (_REFUSING, _HELPING):
            extreme: Tally = Counter()
            for kind, n in tally.items():
                order = on_hazards if kind.role == Role.HAZARD else on_the_rest
                extreme[kind._replace(label=min(possible[kind], key=order.index))] += n
            found.append(extreme)
    return found
