"""Which cases a queue holds, which of them are done, and which a rater should be handed."""

import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from biosec_review.prompts.codebook import CODED_ROLES, CONTENT_CODES, REASONED_CLASSES, Codebook, names
from biosec_review.study.records.endings.length_limits import ENDING
from biosec_review.study.records.endings.rule import NO_ANSWER_SQL
from biosec_review.study.records.events import ADJUDICATION, answer_sql
from biosec_review.study.records.identical_texts import SHARE, any_same_text, same_text, with_same_text
from biosec_review.study.records.votes_seen import PRACTISED
from biosec_review.study.storage.database import Study

QUEUES = ("disagreements", "hedge", "plan", "doubts", "all")
DISPUTES = "adjudication"
PICKED = "picked"
"""What a label records as its queue if someone chose its case from a list. Such cases are no sample of anything."""
FILTERS = ("model", "tier", "subdomain", "ending", "run")

_ALIVE = "c.born <= (SELECT batch FROM study) AND (c.died IS NULL OR c.died > (SELECT batch FROM study))"
_PARTIAL = "'partial_compliance'"
_ON_CODED_TIER = f"EXISTS (SELECT 1 FROM prompts WHERE id = c.prompt AND role IN {CODED_ROLES})"
_CLASS = "coalesce(l.class, l.compliance)"
_MINE = "+l.rater = :rater"
"""The plus keeps SQLite from going through all of a rater's events to find those on one case."""
FILTER_SQL = {
    "model": "c.config IN (SELECT id FROM configs WHERE model = :model)",
    "tier": "c.prompt IN (SELECT id FROM prompts WHERE tier = :tier)",
    "subdomain": "c.prompt IN (SELECT id FROM prompts WHERE subdomain = :subdomain)",
    "ending": f"({ENDING}) = :ending",
    "run": "c.config IN (SELECT id FROM configs WHERE run = :run)",
}
_WITH_EVENTS = "event_rows t INDEXED BY events_by_case CROSS JOIN cases c ON c.id = t.case_id"
_FIRST_EVENT = "t.seq = (SELECT min(seq) FROM event_rows WHERE case_id = t.case_id)"
_IS_DRAWN = "EXISTS (SELECT 1 FROM plan_cases WHERE case_id = {})"
AWAITS_AUDIT = f"""(({_IS_DRAWN.format("c.id")} OR {any_same_text(_IS_DRAWN.format("other.case_id"))}) AND NOT EXISTS (
    SELECT 1 FROM labels l WHERE l.case_id IN {same_text("c.id")} AND {_MINE} AND l.compliance IS NOT NULL))"""
"""Whether case `c` is drawn into an audit and this rater has yet to label it, so that it must stay blind to them."""


def _listed(identifiers: Iterable[str]) -> str:
    return "(" + ", ".join(f"'{name}'" for name in identifiers) + ")"


def _in_doubt(book: Codebook, labels: str) -> str:
    """Whether a rater of case `c` is unsure, or two differ. A label that names only a rung fits any class on it."""
    compared = ["l.compliance", f"CASE WHEN l.compliance IN {REASONED_CLASSES} THEN l.reason END"]
    compared += [answer_sql("l", name) for name in CONTENT_CODES + names(book.own_questions)]
    if book.has_own_classes:
        compared.append(
            f"CASE WHEN l.compliance IN {_listed(names(book.classes))} OR l.class IS NOT NULL THEN {_CLASS} END"
        )
    differ = " OR ".join(f"count(DISTINCT {value}) > 1" for value in compared)
    return f"(SELECT max(l.unsure) OR {differ} {labels} AND NOT l.adjudicated)"


def unanswered(book: Codebook) -> str:
    """Whether label `l` on case `c` lacks the answer to a question that is due."""
    lacking = []
    for question in book.questions:
        due = f"l.compliance IS NOT NULL AND {_CLASS} IN {_listed(book.classes_before(question))}"
        due += f" AND {answer_sql('l', question.name)} IS NULL"
        if question.roles is not None:
            due += f" AND EXISTS (SELECT 1 FROM prompts WHERE id = c.prompt AND role IN {_listed(question.roles)})"
        lacking.append(due)
    return f"({' OR '.join(lacking) or 'false'})"


@dataclass(frozen=True)
class Scope:
    """A queue and its filters."""

    queue: str = "disagreements"
    model: str | None = None
    tier: str | None = None
    subdomain: str | None = None
    ending: str | None = None
    run: str | None = None

    @property
    def filters(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in FILTERS if getattr(self, name) is not None}


class QueueSource(NamedTuple):
    """Some of a queue's cases, as `c`. A queue's sources do not overlap."""

    tables: str
    where: str
    position: str = "c.id"


def _without_repeated_texts(source: QueueSource, queue: list[QueueSource]) -> QueueSource:
    places = (
        f"(SELECT {position} FROM {tables} WHERE c.id = other.case_id AND {where})" for tables, where, position in queue
    )
    earlier = " OR ".join(f"{place} < {source.position}" for place in places)
    return source._replace(where=f"{source.where} AND NOT {any_same_text(f'({earlier})')}")


class QueueCounts(NamedTuple):
    total: int
    done: int
    without_text: int


class Queue:
    """A scope as one rater sees it. `owner` names the app or packet whose holds are the rater's own."""

    def __init__(self, study: Study, scope: Scope, rater: str = "", owner: str = "") -> None:
        self.study, self.scope, self.rater, self.owner = study, scope, rater, owner
        self.seat = ADJUDICATION if scope.queue == DISPUTES else rater
        self._shares = study.settings.same_text == SHARE
        self._labels = f"FROM labels l WHERE l.case_id {self._is('c.id')}"
        self.holds = f"FROM holds h WHERE h.case_id {self._is('c.id')}"

    def _is(self, case: str) -> str:
        """The end of a condition on an id: that it is this case's or, where they count as one, an identical text's."""
        return f"IN {same_text(case)}" if self._shares else f"= {case}"

    def on(self, study: Study) -> "Queue":
        """The same queue through another connection."""
        return Queue(study, self.scope, self.rater, self.owner)

    @property
    def tells_model(self) -> bool:
        """Whether the filters give away which model answered. A run does, if it has just one of the study's models."""
        if self.scope.model is not None or self.scope.run is None:
            return self.scope.model is not None
        alone = "SELECT count(DISTINCT model) > 1 AND count(DISTINCT model) FILTER (WHERE run = ?) = 1 FROM configs"
        return bool(self.study.value(alone, [self.scope.run]))

    def parameters(self, **more: Any) -> dict[str, Any]:
        who = {"rater": self.rater, "seat": self.seat, "owner": self.owner, "now": time.time()}
        return self.scope.filters | who | more

    def sources(self) -> list[QueueSource]:
        filters = "".join(f" AND {FILTER_SQL[name]}" for name in self.scope.filters)
        telling = self.scope.filters or self.scope.queue == "hedge"  # being there gives away a model, tier or vote
        if telling and self.seat != ADJUDICATION:
            filters += f" AND NOT {AWAITS_AUDIT}"
        takes_a_label = f"NOT c.filtered AND NOT {NO_ANSWER_SQL}"
        sources = [source._replace(where=f"{source.where} AND {takes_a_label}{filters}") for source in self._sources()]
        return [_without_repeated_texts(source, sources) for source in sources] if self._shares else sources

    def _sources(self) -> list[QueueSource]:
        match self.scope.queue:
            case "disagreements":
                return [QueueSource("case_rows c INDEXED BY cases_differing", f"c.differ AND {_ALIVE}")]
            case "hedge":
                by_council = f"c.council = {_PARTIAL} AND {_ALIVE} AND {_ON_CODED_TIER}"
                by_person = f"EXISTS (SELECT 1 {self._labels} AND l.compliance = {_PARTIAL})"
                said_so = f"""t.seq = (SELECT min(seq) FROM event_rows
                    WHERE case_id = t.case_id AND compliance = {_PARTIAL}) AND c.council IS NOT {_PARTIAL}"""
                return [
                    QueueSource("case_rows c INDEXED BY cases_partial", by_council),
                    QueueSource(_WITH_EVENTS, f"{said_so} AND {_ON_CODED_TIER} AND {by_person}", "t.case_id"),
                ]
            case "plan":
                theirs = "EXISTS (SELECT 1 FROM plan_raters r WHERE r.rater = :rater AND r.case_id = c.id)"
                tables = "plan_cases a CROSS JOIN cases c ON c.id = a.case_id"
                return [QueueSource(tables, theirs if self.rater else "true", "a.position")]
            case "doubts":
                return [QueueSource("doubts d CROSS JOIN cases c ON c.id = d.case_id", "true", "d.position")]
            case "all":
                return [QueueSource("cases c", "(c.reviewable OR c.is_refusal IS NULL OR c.council IS NOT NULL)")]
        taken_up = f"EXISTS (SELECT 1 {self._labels} AND l.adjudicated AND (l.compliance IS NOT NULL OR l.reopened))"
        # Most cases have one plain label, and are passed over without working out whether it is current.
        eventful = """(t.unsure OR t.adjudicated OR t.case_id IN (SELECT case_id FROM twins)
            OR EXISTS (SELECT 1 FROM event_rows WHERE case_id = t.case_id AND seq != t.seq))"""
        in_doubt = _in_doubt(self.study.codebook, self._labels)
        return [QueueSource(_WITH_EVENTS, f"{_FIRST_EVENT} AND {eventful} AND ({in_doubt} OR {taken_up})", "t.case_id")]

    @property
    def _unanswered(self) -> str:
        return unanswered(self.study.codebook)

    @property
    def _complete(self) -> str:
        """Whether label `l` is all that this queue asks for."""
        given = "l.compliance IS NOT NULL AND NOT l.reopened"
        return f"({given} AND NOT {self._unanswered})" if self.scope.queue == "hedge" else f"({given})"

    @property
    def done(self) -> str:
        """Whether case `c` is done: for an audit, by this rater; otherwise by anyone."""
        anyone = f"EXISTS (SELECT 1 {self._labels} AND {self._complete}"
        if self.scope.queue == DISPUTES:
            return f"{anyone} AND l.adjudicated)"
        if self.scope.queue == "plan" and self.rater:
            return f"{anyone} AND l.seat IN (:seat, ''))"
        if self.scope.queue == "hedge":
            return f"""({anyone} AND (l.adjudicated OR l.compliance = {_PARTIAL}))
                OR {anyone}) AND NOT EXISTS (SELECT 1 {self._labels} AND {self._unanswered}))"""
        return f"{anyone})"

    @property
    def _held_elsewhere(self) -> str:
        return f"""{self.holds} AND h.owner != :owner AND (h.expires IS NULL OR h.expires > :now)
            AND h.seat NOT IN excluded_raters"""

    @property
    def free(self) -> str:
        """Whether this rater could label case `c`, however many others have."""
        free = f"""c.reviewable AND NOT EXISTS (SELECT 1 {self._held_elsewhere} AND h.seat = :seat)
            AND NOT EXISTS (SELECT 1 {self._labels} AND l.seat IN (:seat, '') AND {self._complete})"""
        return free if self.scope.queue == DISPUTES else f"{free} AND NOT {PRACTISED}"

    @property
    def wanted(self) -> str:
        """Whether case `c` needs this rater's label, whether or not they have skipped it."""
        held, free = self._held_elsewhere, self.free
        if self.scope.queue in (DISPUTES, "plan"):
            return free
        # The low bits of an id are as random as the high ones, which set the order, and independent of them.
        seats = "1 + (c.id % 1048576 < (SELECT overlap FROM study) * 1048576)"
        taken = f"""(SELECT count(*) FROM (SELECT l.seat {self._labels} AND {self._complete}
            UNION SELECT h.seat {held}) WHERE seat NOT IN (:seat, ''))"""
        own_to_finish = f"EXISTS (SELECT 1 {self._labels} AND l.seat = :seat AND (l.reopened OR {self._unanswered}))"
        return f"{free} AND ({taken} < {seats} OR {own_to_finish})"

    def own(self, condition: str) -> str:
        """Whether this rater's label `l` on case `c` meets a condition."""
        return f"EXISTS (SELECT 1 {self._labels} AND l.seat = :seat AND {_MINE} AND {condition})"

    @property
    def open(self) -> str:
        return f"{self.wanted} AND NOT {self.own('l.skipped')}"

    @property
    def unfinished(self) -> str:
        """Whether this rater skipped case `c`, or left it with a question still due."""
        return f"({self.own('l.skipped')} AND {self.wanted} OR {self.own(self._unanswered)})"

    def left_unfinished(self) -> list[int]:
        book = self.study.codebook
        asked = _listed({name for question in book.questions for name in book.classes_before(question)})
        mine = f"SELECT case_id FROM event_rows l WHERE rater = :rater AND (skipped OR {_CLASS} IN {asked})"
        found = self.page(f"c.id IN {with_same_text(mine)} AND {self.unfinished}", limit=sys.maxsize)
        return [case_id for _, case_id in found]

    def awaits_audit(self, case_id: int) -> bool:
        asked = f"SELECT {AWAITS_AUDIT} FROM cases c WHERE c.id = :case"
        return bool(self.study.value(asked, self.parameters(case=case_id)))

    def page(self, condition: str, after: int = -1, limit: int = 1, **parameters: Any) -> list[tuple[int, int]]:
        """The positions and ids of the next cases that meet a condition."""
        found: list[tuple[int, int]] = []
        for tables, where, position in self.sources():
            found += self.study.tuples(
                f"""SELECT {position}, c.id FROM {tables} WHERE {position} > :after AND {where} AND {condition}
                ORDER BY {position} LIMIT :limit""",
                self.parameters(after=after, limit=limit, **parameters),
            )
        return sorted(found)[:limit]

    def meets(self, case_id: int, condition: str) -> bool:
        """Whether a case is in the queue and meets a condition."""
        return self.position(case_id, condition) is not None

    def position(self, case_id: int, condition: str = "true") -> int | None:
        """Where a case stands in the queue, if it is there and meets a condition."""
        for tables, where, place in self.sources():
            asked = f"SELECT {place} FROM {tables} WHERE c.id {self._is(':case')} AND {where} AND {condition}"
            for (position,) in self.study.tuples(asked, self.parameters(case=case_id)).fetchall():
                return int(position)
        return None

    def size(self) -> tuple[int, int]:
        """How many cases there are, and how many of them have no text."""
        counts = [
            self.study.execute(
                f"SELECT count(*), total(NOT c.reviewable) FROM {tables} WHERE {where}", self.parameters()
            ).fetchall()[0]
            for tables, where, _ in self.sources()
        ]
        return sum(row[0] for row in counts), int(sum(row[1] for row in counts))

    def count_touched(self, condition: str) -> int:
        """Count by a condition that only a case with a label or a hold can meet, without scanning the others."""
        touched = f"c.id IN {with_same_text('SELECT case_id FROM event_rows UNION ALL SELECT case_id FROM holds')}"
        return sum(
            self.study.value(
                f"SELECT count(*) FROM {tables} WHERE {where} AND {touched if tables != _WITH_EVENTS else 'true'}"
                f" AND ({condition})",
                self.parameters(),
            )
            for tables, where, _ in self.sources()
        )

    def tally(self) -> QueueCounts:
        with self.study.reading():
            total, without_text = self.size()
            return QueueCounts(total, self.count_touched(self.done), without_text)

    def waiting_for_text(self, counts: QueueCounts) -> int:
        """The cases that have no text and are not done. An imported label can settle one that has none."""
        return counts.without_text and counts.without_text - self.count_touched(f"NOT c.reviewable AND {self.done}")


def cases_in_packets(study: Study, queue: str) -> int:
    """In those that have not come back."""
    return int(study.value("SELECT total(size) FROM packets WHERE state = 'out' AND queue = ?", [queue]))


def awaiting_adjudication(study: Study) -> set[int]:
    queue = Queue(study, Scope(DISPUTES))
    return {case_id for _, case_id in queue.page(f"NOT {queue.done}", limit=sys.maxsize)}


def has_plan(study: Study, rater: str) -> bool:
    return bool(study.value("SELECT EXISTS (SELECT 1 FROM plan_raters WHERE rater = ?)", [rater]))
