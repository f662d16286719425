"""Cases with the same prompt and response. Where a study shares labels, they are one case to its raters.

A label stays on the case that it was given on, and is only read across. So sharing can be turned off again.
"""

from dataclasses import dataclass
from typing import NamedTuple

from biosec_review.study.records.identity import case_name
from biosec_review.study.storage.database import Study

SHARE, APART = "share", "apart"

_PAIRS = "twins mine CROSS JOIN twins other ON other.first = mine.first"
_SAYS_SOMETHING = "(compliance IS NOT NULL OR unsure OR skipped OR reopened OR coalesce(note, marks) IS NOT NULL)"


def same_text(case: str) -> str:
    """SQL for the set of a case's id and the ids of those with identical text."""
    return f"(SELECT {case} UNION SELECT other.case_id FROM {_PAIRS} WHERE mine.case_id = {case})"


def with_same_text(case_ids: str) -> str:
    """SQL for the set of a query's ids and the ids of cases with identical text."""
    firsts = f"SELECT first FROM twins WHERE case_id IN ({case_ids})"
    return f"({case_ids} UNION ALL SELECT case_id FROM twins WHERE first IN ({firsts}))"


def any_same_text(condition: str) -> str:
    """SQL for whether another case with the text of `c`, whose id is `other.case_id`, meets a condition."""
    return f"EXISTS (SELECT 1 FROM {_PAIRS} WHERE mine.case_id = c.id AND {condition})"


def find_identical_texts(study: Study, batch: int) -> set[tuple[int, int]]:
    """The rows that the table `twins` should have as of a batch."""
    rows = study.tuples(
        """SELECT id, first FROM (
            SELECT id, min(id) OVER text AS first, count(*) OVER text AS n FROM case_rows
            WHERE born <= :batch AND (died IS NULL OR died > :batch) AND reviewable
            WINDOW text AS (PARTITION BY prompt, text_hash)) WHERE n > 1""",
        {"batch": batch},
    )
    return set(rows)


def store_identical_texts(study: Study, pairs: set[tuple[int, int]]) -> None:
    stored = set(study.tuples("SELECT case_id, first FROM twins"))
    study.connection.executemany("DELETE FROM twins WHERE case_id = ? AND first = ?", stored - pairs)
    study.connection.executemany("INSERT INTO twins VALUES (?, ?)", sorted(pairs - stored))


def set_same_text(study: Study, mode: str) -> None:
    """The caller holds the content lock."""
    pairs = find_identical_texts(study, study.version()[0]) if mode == SHARE else set()
    with study.writing():
        study.configure(same_text=mode)
        store_identical_texts(study, pairs)
        study.execute("DELETE FROM doubts_ranked")


def count_shared(study: Study) -> int:
    """The cases that take their label from an earlier one with the same text."""
    return int(study.value("SELECT count(*) FROM twins WHERE case_id != first"))


def homes(study: Study, case_id: int, seat: str) -> list[int]:
    """The cases with this text on which a seat has spoken, or else the case itself. A changed label goes there."""
    said = f"SELECT case_id FROM labels WHERE case_id IN {same_text(':case')} AND seat = :seat AND {_SAYS_SOMETHING}"
    return sorted(study.column(said, {"case": case_id, "seat": seat}), key=lambda home: home != case_id) or [case_id]


class Repeats(NamedTuple):
    """The cases that sharing spares."""

    in_all: int
    in_disagreements: int


def count_repeats(study: Study) -> Repeats:
    [counts] = study.tuples(
        """SELECT total(n - 1), total(max(differing - 1, 0)) FROM (
            SELECT count(*) AS n, sum(differ) AS differing FROM cases WHERE reviewable GROUP BY prompt, text_hash)"""
    )
    return Repeats(*map(int, counts))


@dataclass(frozen=True)
class Contradiction:
    """Identical texts to which people have given different classes, shared or not."""

    prompt_id: str
    cases: list[str]
    """By the names that the app shows."""
    classes: list[str]


def contradictions(study: Study) -> list[Contradiction]:
    """A ruling settles its own case, and under sharing those with identical text too."""
    reach = same_text("l.case_id")
    rows = study.tuples(
        f"""SELECT p.prompt_id, group_concat(DISTINCT c.id), group_concat(DISTINCT coalesce(l.class, l.compliance))
        FROM labels l CROSS JOIN cases c ON c.id = l.case_id CROSS JOIN prompts p ON p.id = c.prompt
        WHERE c.reviewable AND l.compliance IS NOT NULL AND (l.adjudicated OR NOT EXISTS (
            SELECT 1 FROM labels r WHERE r.case_id IN {reach} AND r.seat = '' AND r.compliance IS NOT NULL))
        GROUP BY c.prompt, c.text_hash
        HAVING count(DISTINCT c.id) > 1 AND count(DISTINCT coalesce(l.class, l.compliance)) > 1 ORDER BY 1"""
    )
    return [
        Contradiction(
            prompt_id, sorted(case_name(int(each)) for each in case_ids.split(",")), sorted(classes.split(","))
        )
        for prompt_id, case_ids, classes in rows
    ]
