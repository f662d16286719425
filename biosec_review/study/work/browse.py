"""Listing and searching the cases of a queue."""

import json
import re
import time
from typing import NamedTuple

from biosec_review.study.intake.publish import spans
from biosec_review.study.records.events import to_label
from biosec_review.study.records.identical_texts import homes, with_same_text
from biosec_review.study.records.label_rules import Label
from biosec_review.study.records.raters import INCLUDED
from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import Queue
from biosec_review.study.work.search_words import query as query_for
from biosec_review.study.work.search_words import searchable

VIEWS = ("all", "open", "labelled", "skipped", "unsure", "noted")
_COMMON = 5000
"""A word in this many texts is common."""
_OWN = {"labelled": "compliance IS NOT NULL", "skipped": "skipped", "unsure": "unsure", "noted": "note IS NOT NULL"}


class ListedCase(NamedTuple):
    position: int
    id: int
    prompt: str
    label: Label
    stale: bool
    open: bool


def index_texts(study: Study, seconds: float = 1) -> float:
    """Work on the full-text index for a while, in short transactions. Gives the share of it that is done."""
    if not _has_index(study):
        _create_index(study)
    done, total = study.execute("SELECT indexed_text, last_text FROM study").fetchall()[0]
    if done == total:
        return 1
    deadline = time.monotonic() + seconds
    study.connection.create_function("searchable", 1, searchable, deterministic=True)
    for span, _ in spans(study, "texts", least=300, low=done):
        span["high"] = min(span["high"], total)  # a running import's texts may yet be taken back
        with study.writing_politely():
            # Another rater's app may be indexing too, so each batch starts from the mark as it stands now.
            study.execute(
                """INSERT INTO word_index (rowid, body) SELECT id, searchable(body) FROM texts
                WHERE id > (SELECT indexed_text FROM study) AND id <= :high""",
                span,
            )
            study.execute("UPDATE study SET indexed_text = max(indexed_text, :high)", span)
        if span["high"] == total or time.monotonic() > deadline:
            return float(span["high"] / total)
    return 1


def _has_index(study: Study) -> bool:
    return bool(study.value("SELECT 1 FROM sqlite_schema WHERE name = 'word_index'"))


def _create_index(study: Study) -> None:
    with study.writing():
        if not _has_index(study):  # another rater's app may have been quicker
            study.execute("DROP TABLE IF EXISTS text_index")  # version 1's, which split words by other rules
            study.execute(
                """CREATE VIRTUAL TABLE word_index
                USING fts5(body, content = '', detail = none, columnsize = 0, tokenize = 'ascii')"""
            )
            study.execute("UPDATE study SET indexed_text = 0")


def entries(queue: Queue, view: str, words: str, after: int, limit: int) -> list[ListedCase]:
    """A page of the cases that have text. `words` is a case's name, or words that its prompt or response has."""
    study = queue.study
    with study.reading():
        condition = "c.reviewable"
        if view == "open":
            condition = queue.open
        elif view in _OWN:
            condition += " AND c.id IN " + with_same_text(
                f"SELECT case_id FROM labels WHERE seat = :seat AND {_OWN[view]}"
            )
        found = _search(queue, condition, words, after, limit) if words else queue.page(condition, after, limit)
        return [_entry(queue, position, case_id) for position, case_id in found]


def _search(queue: Queue, condition: str, words: str, after: int, limit: int) -> list[tuple[int, int]]:
    if named := re.fullmatch("(?:case[- ])?(?:[0-9a-f]{6})?([0-9a-f]{10})", words.strip().lower()):
        return queue.page(f"c.id & 0xFFFFFFFFFF = :name AND {condition}", after, limit, name=int(named[1], 16))
    study = queue.study
    query = query_for(words)
    if not query or not _has_index(study):
        return []
    matches = "FROM word_index WHERE word_index MATCH :query"
    # A rare word is found from the index. A common one is found sooner by walking the queue and asking the index.
    few = study.value(f"SELECT count(*) FROM (SELECT 1 {matches} LIMIT {_COMMON})", {"query": query})
    if few < _COMMON:
        texts = f"SELECT rowid {matches}"
        in_response = f"""c.id IN (SELECT r.id FROM texts t CROSS JOIN cases r ON r.id = t.case_id AND r.text_id = t.id
            WHERE t.id IN ({texts}))"""
        prompts = study.column(f"SELECT id FROM prompts WHERE text_id IN ({texts})", {"query": query})
        found = queue.page(f"{in_response} AND {condition}", after, limit, query=query)
        if prompts:
            in_prompt = "c.prompt IN (SELECT value FROM json_each(:prompts))"
            found += queue.page(f"{in_prompt} AND {condition}", after, limit, prompts=json.dumps(prompts))
        return sorted(set(found))[:limit]
    text_ids = "(SELECT text_id FROM cases WHERE id = c.id)", "(SELECT text_id FROM prompts WHERE id = c.prompt)"
    either = " OR ".join(f"EXISTS (SELECT 1 {matches} AND rowid = coalesce({text}, 0))" for text in text_ids)
    return queue.page(f"{condition} AND ({either})", after, limit, query=query)


def _entry(queue: Queue, position: int, case_id: int) -> ListedCase:
    study = queue.study
    prompt, is_open = study.execute(
        f"""SELECT (SELECT substr(body, 1, 200) FROM prompts p JOIN texts t ON t.id = p.text_id WHERE p.id = c.prompt),
        {queue.open} FROM cases c WHERE c.id = :case""",
        queue.parameters(case=case_id),
    ).fetchall()[0]
    place = [homes(study, case_id, queue.seat)[0], queue.seat]
    own = study.execute(f"SELECT * FROM last_events WHERE case_id = ? AND seat = ? AND {INCLUDED}", place).fetchall()
    stale = bool(own and own[0]["stale"])
    label = to_label(own[0]) if own and not stale else Label()
    if label != Label() and own[0]["rater"] != queue.rater and queue.awaits_audit(case_id):
        label = Label()  # another person's adjudication
    return ListedCase(position, case_id, prompt or "", label, stale, bool(is_open))
