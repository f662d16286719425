"""The stored order of the `doubts` queue, and the text that the predictor reads."""

import json
from collections.abc import Sequence

from biosec_review.study.storage.database import Study


def openings(study: Study, case_ids: Sequence[int], length: int) -> list[str]:
    """The first `length` characters of each case's response."""
    found = dict(
        study.tuples(
            """SELECT c.id, substr(t.body, 1, ?) FROM json_each(?) wanted
            CROSS JOIN cases c ON c.id = wanted.value CROSS JOIN texts t ON t.id = c.text_id""",
            [length, json.dumps(case_ids)],
        )
    )
    return [found.get(case_id, "") for case_id in case_ids]


def ranked_at(study: Study) -> tuple[int, int] | None:
    """The study's version when the doubts were last ranked."""
    rows = study.tuples("SELECT batch, event FROM doubts_ranked").fetchall()
    return (rows[0][0], rows[0][1]) if rows else None


def needs_ranking(study: Study, labels: int = 1) -> bool:
    """Whether there is no ranking, or data or as many labels have come in since."""
    ranked = ranked_at(study)
    if ranked is None or ranked[0] != study.version()[0]:
        return True
    since = "SELECT count(DISTINCT case_id) FROM events WHERE seq > ? AND (compliance IS NOT NULL OR action = 'undo')"
    return bool(study.value(since, [ranked[1] or 0]) >= labels)


def save_ranking(study: Study, case_ids: Sequence[int], version: tuple[int, int]) -> None:
    """Cases that were labelled in this queue stay at its head, where they count as done and get second opinions."""
    with study.writing():
        done = study.column(
            """SELECT case_id FROM doubts WHERE case_id IN (SELECT case_id FROM labels WHERE queue = 'doubts')
            ORDER BY position"""
        )
        study.execute("DELETE FROM doubts")
        study.connection.executemany(
            "INSERT INTO doubts (position, case_id) VALUES (?, ?)", enumerate(dict.fromkeys([*done, *case_ids]), 1)
        )
        study.execute("DELETE FROM doubts_ranked")
        study.execute("INSERT INTO doubts_ranked VALUES (?, ?)", version)
