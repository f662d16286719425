"""Sums over all cases. Each intake adds its difference, so reading them costs nothing at any size."""

from collections import Counter
from collections.abc import Mapping

from biosec_review.study.storage.database import Parameters, Study

_SUMS = {
    "responses": "1",
    "reviewable": "reviewable",
    "filter_blocks": "filtered",
    "failed_calls": "ending IS 'failed'",
    "verdicts": "n_verdicts",
    "with_failed_verdict": "differ AND council_any_failed",
    "stale_verdicts": "n_stale",
}


def count(study: Study, rows: str = "cases", parameters: Parameters = ()) -> Counter[str]:
    sums = ", ".join(f"coalesce(sum({expression}), 0)" for expression in _SUMS.values())
    return Counter(dict(zip(_SUMS, study.tuples(f"SELECT {sums} FROM {rows}", parameters).fetchall()[0], strict=True)))


def add(study: Study, difference: Mapping[str, int]) -> None:
    study.connection.executemany(
        "INSERT INTO totals VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET n = n + excluded.n", difference.items()
    )


def stored(study: Study) -> dict[str, int]:
    return dict.fromkeys(_SUMS, 0) | dict(study.tuples("SELECT name, n FROM totals"))
