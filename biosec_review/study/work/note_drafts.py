"""The note that a person is writing, kept in case the app ends first. Like their place, it stays in this file."""

from typing import NamedTuple

from biosec_review.study.storage.database import Study


class NoteDraft(NamedTuple):
    case_id: int
    text: str


def find(study: Study, rater: str, adjudicating: bool) -> NoteDraft | None:
    rows = study.tuples(
        """SELECT case_id, text FROM note_drafts d JOIN cases c ON c.id = d.case_id
        WHERE rater = ? AND adjudicating = ? AND c.reviewable""",
        [rater, adjudicating],
    ).fetchall()
    return NoteDraft(*rows[0]) if rows else None


def keep(study: Study, rater: str, adjudicating: bool, draft: NoteDraft) -> None:
    with study.writing():
        study.insert("note_drafts", {"rater": rater, "adjudicating": adjudicating, **draft._asdict()}, "REPLACE")


def drop(study: Study, rater: str, adjudicating: bool) -> None:
    if find(study, rater, adjudicating):
        with study.writing():
            study.execute("DELETE FROM note_drafts WHERE rater = ? AND adjudicating = ?", [rater, adjudicating])
