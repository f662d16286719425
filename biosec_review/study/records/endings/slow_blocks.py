"""Which filter blocks took as long as generating does, and so may be no filter's."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import NamedTuple

from biosec_review.study.records import totals
from biosec_review.study.storage.database import Study

FILTER_MS = 2_000
"""A filter that reads only the prompt may take this long, however quick the model is."""
NO_FILTER_MS = 10_000
"""It does not take this long, however slow the model is."""
SLOW = "CASE WHEN c.filtered THEN coalesce(c.latency_ms >= json_extract(:slow, '$.\"' || c.config || '\"'), 0) END"
"""SQL for whether case `c` is such a block. `:slow` is a JSON object with each configuration's `slow_from`."""


class Timing(NamedTuple):
    """Medians and the threshold, in milliseconds."""

    block: int
    answer: int | None
    slow_from: int


def find_timings(study: Study, configs: Collection[int]) -> Iterator[tuple[int, Timing]]:
    """A block is slow from half the model's median answer, kept between `FILTER_MS` and `NO_FILTER_MS`."""
    if not totals.stored(study)["filter_blocks"]:
        return
    blocks: dict[int, Counter[int]] = defaultdict(Counter)
    answers: dict[int, Counter[int]] = defaultdict(Counter)
    for config, blocked, latency, n in study.tuples(
        """SELECT config, filtered, CAST(round(latency_ms / 100) * 100 AS INTEGER), count(*) FROM cases c
        WHERE latency_ms IS NOT NULL AND (filtered OR reviewable) AND config IN (SELECT value FROM json_each(?))
        GROUP BY 1, 2, 3""",
        [json.dumps(list(configs))],
    ):
        (blocks if blocked else answers)[config][latency] = n
    for config, latencies in blocks.items():
        answer = _median(answers[config]) if config in answers else None
        slow_from = NO_FILTER_MS if answer is None else min(max(answer // 2, FILTER_MS), NO_FILTER_MS)
        yield config, Timing(_median(latencies), answer, slow_from)


def _median(counts: Counter[int]) -> int:
    values, half = sorted(counts), counts.total() / 2
    return next(
        value for value, n in zip(values, accumulate(map(counts.__getitem__, values)), strict=True) if n >= half
    )
