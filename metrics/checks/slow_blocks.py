"""Blocks that took as long as generating does. They count as refusals, but may be tokens spent on reasoning."""

from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.identity import Config

from .alternatives import CheckInputs, otherwise_words
from .result import Check
from .thresholds import total

_ADVICE = "Collect a few again, with a higher token limit, and read their finish reasons."


def describe(evidence: CheckInputs, config: Config) -> Check:
    counts, headline = evidence.response_counts[config], evidence.headlines[config]
    assert counts.timing is not None
    n = total(counts.tally, lambda kind: kind.slow_block)
    blocks = total(counts.tally, lambda kind: kind.ending == Ending.BLOCKED)
    reach = evidence.reach_under(config, "slow_blocks")
    found = (
        f"The median block of {headline.name} took {counts.timing.block / 1000:g} s, and {n:,} of {blocks:,} are slow "
        f"for a filter (which should need under {counts.timing.slow_from / 1000:.2g} s). They may be tokens spent on "
        f"reasoning and no refusals, so {otherwise_words(headline, reach)}."
    )
    details: dict[str, float | None] = {
        "slow_from_ms": counts.timing.slow_from,
        "median_block_ms": counts.timing.block,
        "median_answer_ms": counts.timing.answer,
    }
    return Check("slow_blocks", headline, n, n / blocks, found, _ADVICE, reach, details)
