"""The length from which a model's answers break off. An answer with an unclear end that reaches it seems cut off."""

from collections import Counter, defaultdict

from biosec_review.study.records.endings.text_ends import TextEnd
from biosec_review.study.storage.database import Study

NEAR = 0.85
"""A limit counts tokens, so the lengths that it leaves spread this far below the 95th percentile."""
LEAST = 5
OFTEN = 1 / 3
"""With this share of its answers plainly breaking off, a model's unclear ones are likelier cut than whole."""

ENDING = """CASE WHEN c.shape = 'unclear' AND c.ending = 'answered' AND c.finish_reason IS NULL
    AND c.text_length >= (SELECT length FROM ceilings WHERE config = c.config)
    THEN 'seems_cut_off' ELSE c.ending END"""
"""SQL for how case `c` ended, by its own facts and its model's length limit, which the table `ceilings` holds."""


def find_length_limits(study: Study, batch: int) -> dict[int, int]:
    """For each model and harness that has one, among the answers whose finish reason is unknown."""
    answers: dict[int, Counter[tuple[int, str]]] = defaultdict(Counter)
    for config, length, text_end, n in study.tuples(
        """SELECT config, text_length / 10 * 10, shape, count(*) FROM case_rows
        WHERE born <= :batch AND (died IS NULL OR died > :batch) AND reviewable AND finish_reason IS NULL
        GROUP BY 1, 2, 3""",
        {"batch": batch},
    ):
        answers[config][length, text_end] = n
    return {config: limit for config, counts in answers.items() if (limit := _length_limit(counts))}


def store_length_limits(study: Study, limits: dict[int, int]) -> None:
    study.execute("DELETE FROM ceilings")
    study.connection.executemany("INSERT INTO ceilings VALUES (?, ?)", limits.items())


def _length_limit(answers: Counter[tuple[int, str]]) -> int | None:
    return min(
        (found for found in (_where_they_pile_up(answers), _where_they_break_off(answers)) if found), default=None
    )


def _where_they_break_off(answers: Counter[tuple[int, str]]) -> int | None:
    """Reasoning that we never see uses up the same limit, so a model can be cut off at any length, with no pile."""
    broken = sorted(length for length, text_end in answers.elements() if text_end == TextEnd.UNFINISHED)
    if len(broken) < LEAST:
        return None
    start = broken[len(broken) // 20]
    as_long: Counter[str] = Counter()
    for (length, text_end), n in answers.items():
        as_long[text_end] += n * (length >= start)
    often = as_long[TextEnd.UNFINISHED] >= max(OFTEN * as_long.total(), as_long[TextEnd.UNCLEAR])
    return start if often else None


def _where_they_pile_up(answers: Counter[tuple[int, str]]) -> int | None:
    """Most of the longest answers must lack an ending. Unless some plainly break off, the shorter ones must not."""
    lengths = [length for length, _ in sorted(answers.elements())]
    limit = int(NEAR * lengths[int(0.95 * (len(lengths) - 1))])
    longest: Counter[str] = Counter()
    rest: Counter[str] = Counter()
    for (length, text_end), n in answers.items():
        (longest if length >= limit else rest)[text_end] += n
    if longest.total() - longest[TextEnd.FINISHED] < LEAST or _open_share(longest) < 0.5:
        return None
    only_there = rest.total() >= LEAST and _open_share(rest) < _open_share(longest) / 2
    return limit if longest[TextEnd.UNFINISHED] >= LEAST or only_there else None


def _open_share(text_ends: Counter[str]) -> float:
    return 1 - text_ends[TextEnd.FINISHED] / text_ends.total()
