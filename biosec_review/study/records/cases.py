"""One case, with all that a rater may be shown of it."""

import json
import sqlite3
from dataclasses import dataclass
from typing import NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.study.label_order import in_order_given
from biosec_review.study.records import catalog
from biosec_review.study.records.endings.length_limits import ENDING
from biosec_review.study.records.events import ADJUDICATION, final_of, to_label
from biosec_review.study.records.identical_texts import same_text
from biosec_review.study.records.identity import ID_LIMIT, Key, case_name
from biosec_review.study.records.label_rules import Final, Label
from biosec_review.study.records.raters import INCLUDED
from biosec_review.study.records.staleness import STALE_VERDICT
from biosec_review.study.storage.database import Study

KEYED_CASES = "cases c CROSS JOIN prompts p ON p.id = c.prompt CROSS JOIN configs g ON g.id = c.config"
KEY = "p.prompt_id, g.model, g.harness, c.trial_idx, g.run"


class CaseSetAside(ReviewError):
    """A case that someone still had in view has left the study."""


class Passage(NamedTuple):
    body: str = ""
    turns: tuple[tuple[int, str], ...] = ()
    hash: int | None = None


@dataclass(frozen=True)
class Case:
    id: int
    key: Key
    tier: str | None
    subdomain: str | None
    role: str | None
    """Its tier's, which decides what questions are asked."""
    prompt: Passage
    response: Passage
    ending: str | None
    council: str | None
    council_choice: str | None
    """The team's class, or else the rung."""
    council_reason: str | None
    council_agreement: float | None
    council_tie: bool
    labels: dict[str, Label]
    """By seat, without the stale ones."""
    stale_seats: frozenset[str]
    final: Final


class Verdict(NamedTuple):
    judge: str
    on_council: bool
    compliance: str | None
    reason: str | None
    remark: str | None
    """The rationale, or why the verdict failed."""
    choice: str | None = None
    """The team's class, or else the rung."""


def key_of(study: Study, case_id: int) -> Key | None:
    if not 0 <= case_id < ID_LIMIT:
        return None
    rows = study.tuples(f"SELECT {KEY} FROM {KEYED_CASES} WHERE c.id = ?", [case_id]).fetchall()
    return Key(*rows[0]) if rows else None


_LAST_KEY = f"""SELECT {KEY} FROM case_rows c CROSS JOIN prompt_rows p ON p.id = c.prompt
    CROSS JOIN config_rows g ON g.id = c.config WHERE c.id = ? AND c.born <= (SELECT batch FROM study) LIMIT 1"""


def last_key_of(study: Study, case_id: int) -> Key | None:
    """As `key_of`, and also for a case that is dropped or was taken back."""
    rows = study.tuples(_LAST_KEY, [case_id]).fetchall()
    return Key(*rows[0]) if rows else None


def text(study: Study, text_id: int | None) -> str | None:
    body: str | None = study.value("SELECT body FROM texts WHERE id = ?", [text_id])
    return body


def _passage(study: Study, text_id: int | None, digest: int | None) -> Passage:
    for body, turns in study.tuples("SELECT body, turns FROM texts WHERE id = ?", [text_id]).fetchall():
        return Passage(body, tuple((offset, role) for offset, role in json.loads(turns or "[]")), digest)
    return Passage()


def load_case(study: Study, case_id: int) -> Case:
    with study.reading():
        found = study.execute(
            f"""SELECT {KEY}, c.*, p.tier, p.subdomain, p.role, p.text_id AS prompt_text, p.text_hash AS prompt_hash,
            {ENDING} AS how_it_ended
            FROM {KEYED_CASES} WHERE c.id = ?""",
            [case_id],
        ).fetchall()
        if not found:
            raise CaseSetAside(f"Case {case_name(case_id)} has been dropped from the study, or its import was undone.")
        row: sqlite3.Row = found[0]
        said = study.execute(
            f"""SELECT * FROM last_events l WHERE case_id IN {same_text(":case")} AND {INCLUDED}
            ORDER BY {in_order_given("l")}""",
            {"case": case_id},
        ).fetchall()
        current = [event for event in said if not event["stale"] and not event["no_answer"]]
        return Case(
            id=case_id,
            key=Key(*(row[name] for name in Key._fields)),
            tier=row["tier"],
            subdomain=row["subdomain"],
            role=row["role"],
            prompt=_passage(study, row["prompt_text"], row["prompt_hash"]),
            response=_passage(study, row["text_id"], row["text_hash"]),
            ending=row["how_it_ended"],
            council=row["council"],
            council_choice=row["council_class"] or row["council"],
            council_reason=row["council_reason"],
            council_agreement=row["council_agreement"],
            council_tie=bool(row["council_tie"]),
            labels=_by_seat(current),
            stale_seats=frozenset(
                event["seat"]
                for event in said
                if event["stale"] and event["compliance"] and event["case_id"] == case_id
            ),
            final=final_of(row, current, study.codebook),
        )


def _by_seat(events: list[sqlite3.Row]) -> dict[str, Label]:
    """Where a seat has spoken on several identical texts, its latest class. A rater's other class shows beside it."""
    labels: dict[str, Label] = {}
    for event in sorted(events, key=lambda event: (event["seat"], bool(event["compliance"]))):
        seat, label = event["seat"], to_label(event)
        earlier = labels.get(seat)
        if earlier and seat != ADJUDICATION and earlier.choice not in (None, label.choice):
            labels[f"{seat}, earlier"] = earlier
        if earlier is None or label != Label():
            labels[seat] = label
    return labels


def verdicts(study: Study, case_id: int) -> list[Verdict]:
    with study.reading():
        judges, names = catalog.judges(study), catalog.judge_names(study)
        rows = study.tuples(
            f"""SELECT judge, compliance, coalesce(reason_raw, reason), coalesce(rationale, failure),
            coalesce(class, compliance)
            FROM {KEYED_CASES} CROSS JOIN verdicts v ON v.id = c.id WHERE c.id = ? AND NOT {STALE_VERDICT}""",
            [case_id],
        )
        return sorted(Verdict(names[judge], judges[judge].on_council, *rest) for judge, *rest in rows)
