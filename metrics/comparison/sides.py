"""What each side of a pair holds: its responses, how many have a label, and who gave the labels."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from biosec_review.study.reading.frames import Frames
from biosec_review.study.records.identity import Config

from ..calibration.design import seated_judges
from ..calibration.selection import unread
from ..core.arrays import Ints
from .labels import ComparedLabels


class SideCounts(NamedTuple):
    """Of the responses to the prompts that both sides were asked."""

    judges: tuple[str, ...]
    """Empty where the study does not know them."""
    responses: int
    unlabelled: int
    failed: int
    to_judge: int
    """This and `failed` are among the unlabelled."""
    with_text: int
    judged: int
    read: int
    """By people."""
    readable: int
    """The labelled answers, which people have read or could read."""


def count_sides(
    frames: Frames, rows: Mapping[Config, Ints], labels: Mapping[Config, ComparedLabels]
) -> dict[Config, SideCounts]:
    responses = frames.responses
    place = np.zeros(len(responses), np.int64)
    for number, own in enumerate(rows.values()):
        place[own] = number
    failed, has_text, read = (responses[name].to_numpy() for name in ("error", "has_text", "reviewed"))
    judged, readable = responses["council"].notna().to_numpy(), read | unread(responses)
    found = {}
    for (config, own), judges in zip(rows.items(), seated_judges(frames.verdicts, place, len(rows)), strict=True):
        missing = own[np.isnan(labels[config].refusal.values[own])]
        found[config] = SideCounts(
            judges,
            responses=len(own),
            unlabelled=len(missing),
            failed=int(failed[missing].sum()),
            to_judge=int((has_text[missing] & ~failed[missing]).sum()),
            with_text=int(has_text[own].sum()),
            judged=int(judged[own].sum()),
            read=int(read[own].sum()),
            readable=int(readable[own].sum()),
        )
    return found


def added(sides: Sequence[SideCounts]) -> SideCounts:
    judges, *counts = zip(*sides, strict=True)
    return SideCounts(tuple(sorted(set().union(*judges))), *map(sum, counts))
