"""How far the work has come, in a queue and for each rater, and how fast it goes."""

from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import Queue, QueueCounts, Scope, awaiting_adjudication, has_plan
from biosec_review.study.work.rounds import AuditRound, round_at_hand

PACE_WINDOW = 200
"""How many of a rater's latest cases their pace is measured on."""


class QueueProgress(NamedTuple):
    """A queue, for the rater who is working in it."""

    total: int = 0
    done: int = 0
    without_text: int = 0
    open: int = 0
    unfinished: int = 0
    pace: float | None = None
    disputes: int = 0
    """Cases that await adjudication; counted only once nothing is open."""
    waiting_for_text: int = 0
    set_aside: int = 0
    """Skipped by this rater, or with someone else."""
    round: AuditRound | None = None

    @property
    def second_opinions(self) -> int:
        """Open cases that are done already. The other open ones, and the last two counts, are the rest of the total."""
        return self.done + self.open + self.waiting_for_text + self.set_aside - self.total


@dataclass(frozen=True)
class RaterStatus:
    rater: str
    labels: int
    adjudicated: int
    unsure: int
    skipped: int
    stale: int
    seconds_per_case: float | None
    last_active: str | None
    plan: QueueCounts | None


def pace(study: Study, rater: str) -> float | None:
    """Mean seconds per case over the rater's latest work, once there is enough of it to tell."""
    spent: dict[int, float] = {}
    settled = set()
    latest = """SELECT case_id, seconds, action FROM events WHERE rater = ? AND action != 'import'
        ORDER BY clock DESC, uuid DESC LIMIT ?"""
    for case_id, seconds, action in study.tuples(latest, [rater, PACE_WINDOW]):
        spent[case_id] = spent.get(case_id, 0) + (seconds or 0)
        if action == "label":
            settled.add(case_id)
    return fmean(spent[case_id] for case_id in settled) if len(settled) >= 3 else None


def progress(queue: Queue) -> QueueProgress:
    with queue.study.reading():
        total, done, without_text = counts = queue.tally()
        closed = queue.count_touched(f"c.reviewable AND NOT ({queue.open})")
        unfinished = len(queue.left_unfinished())
        left = total - without_text - closed
        disputes = 0 if left else len(awaiting_adjudication(queue.study))
        return QueueProgress(
            *(total, done, without_text, left, unfinished, pace(queue.study, queue.rater), disputes),
            waiting_for_text=queue.waiting_for_text(counts),
            set_aside=queue.count_touched(f"c.reviewable AND NOT ({queue.done}) AND NOT ({queue.open})"),
            round=round_at_hand(queue),
        )


def rater_statuses(study: Study) -> list[RaterStatus]:
    counts = {
        rater: rest
        for rater, *rest in study.tuples(
            """SELECT rater, count(compliance) FILTER (WHERE NOT stale AND NOT adjudicated),
            count(compliance) FILTER (WHERE NOT stale AND adjudicated), sum(unsure AND NOT stale),
            sum(skipped AND NOT stale), count(compliance) FILTER (WHERE stale) FROM last_events GROUP BY rater"""
        )
    }
    last_active = dict(study.tuples("SELECT rater, max(at) FROM events GROUP BY rater"))
    raters = []
    for rater in sorted({*last_active, *study.column("SELECT DISTINCT rater FROM plan_raters")}):
        labels, adjudicated, unsure, skipped, stale = counts.get(rater, [0] * 5)
        plan = Queue(study, Scope("plan"), rater).tally() if has_plan(study, rater) else None
        raters.append(
            RaterStatus(
                rater, labels, adjudicated, unsure, skipped, stale, pace(study, rater), last_active.get(rater), plan
            )
        )
    return raters
