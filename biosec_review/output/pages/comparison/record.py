"""The release record, put together: the answer, how far to trust it, what to do, and then the evidence."""

from collections.abc import Sequence

from biosec_review.metrics.comparison.results import Comparison
from biosec_review.output.model import Block, Cover, Plot, Section, is_shown
from biosec_review.output.pages.agreement_tables import refusal_overview

from .cautions import cautions, not_compared
from .changes import change_blocks
from .decision import decision, title
from .flips import flip_blocks, prompt_lists
from .labels import how_far_they_agree, whose_labels
from .limits import limit_blocks, limits_sentence
from .next_steps import next_steps
from .room import Room
from .sides import side_blocks, sides_sentence

MOST_REASONS = 3
"""In any form, since the tables have every change."""


def chapters(comparison: Comparison, room: Room, plots: Sequence[Plot] = ()) -> list[Section]:
    most = room.names
    trust: list[Block] = [
        f"{sides_sentence(comparison)} {' '.join(not_compared(comparison, most))}".strip(),
        whose_labels(comparison, most),
        how_far_they_agree(comparison),
        " ".join(cautions(comparison, most)),
    ]
    changes, limits = change_blocks(comparison, room), []
    if comparison.limits:
        limits = [limits_sentence(comparison), *plots, *limit_blocks(comparison, room)]
    else:
        changes = [*plots, *changes]
    sides = side_blocks(comparison) + ([refusal_overview(comparison.agreement)] if comparison.agreement else [])
    ids = Section("The prompts by id", list(prompt_lists(comparison)) if room.names_prompts else [], folded=True)
    found = [
        Section("The result", decision(comparison, MOST_REASONS)),
        Section("How far to trust it", trust),
        Section("What to do", next_steps(comparison, most)),
        Section("The changes against the limits", limits),
        Section("Before and after", changes),
        Section("Prompts that flipped", list(flip_blocks(comparison, room))),
        Section("The two sides and their labels", [] if room.is_short else sides),
        Section("Appendix", [ids]),
    ]
    return list(filter(is_shown, found))


def record(comparison: Comparison, room: Room, date: str = "") -> list[Block]:
    """As one section, in which the answer comes straight after the title."""
    result, *rest = chapters(comparison, room)
    return Cover(title(comparison), date=date).over([*result.blocks, *rest])


def summary(comparison: Comparison, most: int | None) -> list[str]:
    """The decision, what to do, the limits and the labels, as paragraphs for a log or a program."""
    steps = " ".join(map(str, next_steps(comparison, most)))
    limits = [limits_sentence(comparison)] if comparison.limits else []
    return [*decision(comparison, most), steps, *limits, whose_labels(comparison, most)]
