"""Counts and progress."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from biosec_review.metrics.checks.thresholds import raised
from biosec_review.metrics.raters.rater_quality import RaterRecord, doubted, pace, read_records
from biosec_review.study.reading.response_counts import keep_response_counts, read_response_counts, repeats
from biosec_review.study.records import catalog, totals
from biosec_review.study.records.identical_texts import Contradiction, contradictions
from biosec_review.study.storage.database import Study
from biosec_review.study.work import codebooks
from biosec_review.study.work.practice import Score, best_scores
from biosec_review.study.work.queues import DISPUTES, Queue, QueueCounts, Scope, awaiting_adjudication, has_plan
from biosec_review.study.work.spot_checks import has_run_out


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


@dataclass(frozen=True)
class SameText:
    mode: str
    repeats: int
    """The cases whose prompt and response an earlier case has."""
    repeats_in_disagreements: int
    contradictions: list[Contradiction]


@dataclass(frozen=True)
class Status:
    study: str
    is_packet: bool
    overlap: float
    prompts: int
    models: int
    judges: list[str]
    trial_judges: list[str]
    responses: int
    reviewable: int
    filter_blocks: int
    failed_calls: int
    verdicts: int
    with_failed_verdict: int
    stale_verdicts: int
    queues: dict[str, QueueCounts]
    raters: list[RaterStatus]
    packets: list[dict[str, Any]]
    owed: dict[str, int]
    """By rater, the labels that a change to the codebook has left to do."""
    checks: dict[str, int]
    """For each check that finds something, in how many models."""
    same_text: SameText
    by_rater: list[RaterRecord]
    practice: dict[str, Score]
    """Each rater's best sitting."""
    without_spot_checks: list[str]
    """The raters who have met every adjudicated case, where the study mixes those in."""


def progress(queue: Queue) -> QueueProgress:
    with queue.study.reading():
        total, done, without_text = queue.tally()
        closed = queue.count_touched(f"c.reviewable AND NOT ({queue.open})")
        unfinished = len(queue.left_unfinished())
        left = total - without_text - closed
        disputes = 0 if left else len(awaiting_adjudication(queue.study))
        done_without_text = queue.count_touched(f"NOT c.reviewable AND {queue.done}") if without_text else 0
        return QueueProgress(
            *(total, done, without_text, left, unfinished, pace(queue.study, queue.rater), disputes),
            waiting_for_text=without_text - done_without_text,
            set_aside=queue.count_touched(f"c.reviewable AND NOT ({queue.done}) AND NOT ({queue.open})"),
        )


def raised_checks(study: Study, records: Sequence[RaterRecord] | None = None) -> dict[str, int]:
    """In how many models' latest runs each check finds something. A packet hides the models, and so has none."""
    if study.packet:
        return {}
    keep_response_counts(study)
    names = [record.rater for record in doubted(read_records(study) if records is None else records)]
    signs = read_response_counts(study, catalog.latest(study), doubted=names)
    return {check: len(configs) for check, configs in raised(signs).items()}


def read_status(study: Study) -> Status:
    records = read_records(study)
    checks = raised_checks(study, records)
    with study.reading():
        scores, at_work = best_scores(study), [record.rater for record in records if record.n and not record.excluded]
        names = [
            "disagreements",
            "hedge",
            DISPUTES,
            *["plan"] * study.value("SELECT EXISTS (SELECT 1 FROM plan_cases)"),
        ]
        return Status(
            study=study.uuid,
            is_packet=study.packet is not None,
            overlap=study.settings.overlap,
            prompts=study.value("SELECT count(*) FROM prompts"),
            models=study.value("SELECT count(*) FROM models"),
            judges=catalog.judge_list(study, on_council=True),
            trial_judges=catalog.judge_list(study, on_council=False),
            **totals.stored(study),
            queues={name: Queue(study, Scope(name)).tally() for name in names},
            raters=_raters(study),
            packets=[dict(row) for row in study.execute("SELECT * FROM packets ORDER BY created, id")],
            owed=codebooks.owed(study),
            checks=checks,
            same_text=SameText(study.settings.same_text, *repeats(study), contradictions(study)),
            by_rater=records,
            practice=scores,
            without_spot_checks=[rater for rater in sorted({*scores, *at_work}) if has_run_out(study, rater)],
        )


def _raters(study: Study) -> list[RaterStatus]:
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
