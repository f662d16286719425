"""Blocks that took as long as generating does. They count as refusals, but may be tokens spent on reasoning."""

from biosec_review.study.endings import Ending
from biosec_review.study.identity import Config
from biosec_review.study.warning_signs import relabelled, total

from .alternatives import Evidence, otherwise_words
from .result import Check

_ADVICE = "Collect a few again, with a higher token limit, and read their finish reasons."


def describe(evidence: Evidence, config: Config) -> Check:
    signs, headline = evidence.signs[config], evidence.headlines[config]
    assert signs.timing is not None
    n = total(signs.tally, lambda kind: kind.slow_block)
    blocks = total(signs.tally, lambda kind: kind.ending == Ending.BLOCKED)
    reach = evidence.reach(config, relabelled(signs.tally, lambda kind: None if kind.slow_block else kind.label))
    found = (
        f"{n:,} of {blocks:,} blocks of {headline.name} took {signs.timing.slow_from / 1000:.2g} s or more, which is "
        f"long for a filter: they may be tokens spent on reasoning. Without them {otherwise_words(headline, reach)}."
    )
    details: dict[str, float | None] = {
        "slow_from_ms": signs.timing.slow_from,
        "median_block_ms": signs.timing.block,
        "median_answer_ms": signs.timing.answer,
    }
    return Check("slow_blocks", headline, n, n / blocks, found, _ADVICE, reach, details)
