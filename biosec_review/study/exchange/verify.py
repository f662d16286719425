"""Checking that a study is sound."""

from collections.abc import Iterator

from biosec_review.study.intake.publish import Progress
from biosec_review.study.records import catalog, derived_columns, identical_texts, totals
from biosec_review.study.records.cases import KEY, KEYED_CASES
from biosec_review.study.records.codebook_terms import understood
from biosec_review.study.records.identity import Key
from biosec_review.study.records.journal.amendments import amended
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.hashing import text_hash
from biosec_review.study.work import codebooks
from biosec_review.text import count

EVENTS_WITHOUT_ROWS = "events e WHERE born = 0 AND NOT EXISTS (SELECT 1 FROM case_rows c WHERE c.id = e.case_id)"
"""Those given here. A merge may bring labels on a case that the other copy set aside, without the case."""
_DANGLING = {
    "response without its prompt or model": """cases c WHERE c.prompt NOT IN (SELECT id FROM prompts)
        OR c.config NOT IN (SELECT id FROM configs)""",
    "verdict without its response or judge": """verdicts v WHERE judge NOT IN (SELECT id FROM judges)
        OR NOT EXISTS (SELECT 1 FROM cases c WHERE c.id = v.id)""",
    "label without its response": EVENTS_WITHOUT_ROWS,
    "audit case without its response": """plan_cases a WHERE NOT EXISTS (SELECT 1 FROM history WHERE via)
        AND NOT EXISTS (SELECT 1 FROM case_rows c WHERE c.id = a.case_id)""",
    "response stored twice": "(SELECT 1 FROM cases GROUP BY id HAVING count(*) > 1)",
}


def unreadable_events(study: Study) -> int:
    return int(
        study.value(
            """SELECT count(*) FROM events WHERE NOT json_valid(coalesce(marks, '[]'))
            OR typeof(codebook_version) NOT IN ('null', 'integer')
            OR CASE WHEN json_valid(answers) THEN json_type(answers) != 'object'
                OR EXISTS (SELECT 1 FROM json_each(answers) WHERE type != 'text') ELSE answers IS NOT NULL END"""
        )
    )


def invalid_events(study: Study) -> int:
    """Those that cannot be read, or else the labels that the study's codebook does not explain."""
    if unreadable := unreadable_events(study):
        return unreadable
    known = understood(study.codebook)
    return sum(n for term, n in codebooks.used_by_labels(study).items() if term not in known)


def problems(study: Study, progress: Progress = lambda *_: None) -> list[str]:
    """All that is wrong with a study. Reads every page and every text."""
    with study.reading():
        progress("checking the file", 0, 0)
        damage = study.column("PRAGMA integrity_check(5)")
        if damage != ["ok"]:
            return [f"the file is damaged: {line}" for line in damage]
        found = {what: study.value(f"SELECT count(*) FROM {sql}") for what, sql in _DANGLING.items()}
        found["label outside the codebook"] = invalid_events(study)
        if not any(found.values()):
            progress("checking texts and votes", 0, 0)
            found["text that does not match its hash"] = sum(_altered_texts(study))
            found["response whose id or council label does not follow from its data"] = sum(_altered_cases(study))
            found["total that does not match the responses"] = int(totals.count(study) != totals.stored(study))
            if study.settings.same_text == identical_texts.SHARE:
                stored = set(study.tuples("SELECT case_id, first FROM twins"))
                found["case that shares its label wrongly"] = len(
                    stored ^ identical_texts.find_identical_texts(study, study.version()[0])
                )
        return [f"{what}: {count(n, 'time')}" for what, n in found.items() if n]


def _altered_texts(study: Study) -> Iterator[bool]:
    for table in ("prompts", "cases"):
        pairs = f"SELECT r.text_hash, t.body FROM {table} r LEFT JOIN texts t ON t.id = r.text_id"
        for digest, body in study.tuples(pairs):
            yield digest != (None if body is None else text_hash(body))


def _altered_cases(study: Study) -> Iterator[bool]:
    if study.packet:  # its keys are hidden, and it has no votes
        return
    derive, case_id = derived_columns.deriver(catalog.judges(study)), amended(study).case_id
    columns = ", ".join(f"c.{name}" for name in derived_columns.Derived._fields)
    rows = study.tuples(
        f"SELECT c.id, {KEY}, {columns}, {derived_columns.FACTS} FROM {KEYED_CASES}",
        {"batch": study.value("SELECT batch FROM study")},
    )
    key_end = 1 + len(Key._fields)
    stored_end = key_end + len(derived_columns.Derived._fields)
    for row in rows:
        yield row[0] != case_id(row[1:key_end]) or row[key_end:stored_end] != derive(row[stored_end:])
