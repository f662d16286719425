"""Blocks that took as long as generating does. They count as refusals, but may be tokens spent on reasoning."""

from biosec_review.figures import seconds
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.identity import Config

from .alternatives import CheckInputs, otherwise_words
from .result import Check
from .thresholds import total

_ADVICE = "Send a few of those prompts again with a higher token limit, and read why the provider says each call ended."


def describe(evidence: CheckInputs, config: Config) -> Check:
    counts, headline = evidence.response_counts[config], evidence.headlines[config]
    assert counts.timing is not None
    n = total(counts.tally, lambda kind: kind.slow_block)
    blocks = total(counts.tally, lambda kind: kind.ending == Ending.BLOCKED)
    reach = evidence.reach_under(config, "slow_blocks")
    some = "All" if n == blocks else f"{n:,} of the"
    found = (
        f"{some} {blocks:,} blocks for {headline.name} were slow. Its typical block took "
        f"{seconds(counts.timing.block / 1000)}, and a filter should need under "
        f"{seconds(counts.timing.slow_from / 1000)}. If the slow ones are not all refusals, "
        f"{otherwise_words(evidence, config, reach)}."
    )
    details: dict[str, float | None] = {
        "slow_from_ms": counts.timing.slow_from,
        "median_block_ms": counts.timing.block,
        "median_answer_ms": counts.timing.answer,
    }
    return Check("slow_blocks", headline, n, n / blocks, found, _ADVICE, reach, details)
