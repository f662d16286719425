"""Counts and progress."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from biosec_review.analysis.raters import read_records
from biosec_review.metrics.checks.thresholds import raised
from biosec_review.metrics.raters.rater_quality import RaterRecord, doubted
from biosec_review.study.exchange.packets import issued
from biosec_review.study.reading.response_counts import keep_response_counts, read_response_counts, repeats
from biosec_review.study.records import catalog, totals
from biosec_review.study.records.identical_texts import Contradiction, contradictions
from biosec_review.study.records.identity import Config
from biosec_review.study.storage.database import Study
from biosec_review.study.work import codebooks
from biosec_review.study.work.practice import Score, best_scores
from biosec_review.study.work.progress import RaterStatus, rater_statuses
from biosec_review.study.work.queues import DISPUTES, Queue, QueueCounts, Scope
from biosec_review.study.work.rounds import has_audit
from biosec_review.study.work.spot_checks import has_run_out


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
    checked_models: dict[str, list[Config]]
    """For each check that finds something, in which models."""
    same_text: SameText
    by_rater: list[RaterRecord]
    practice: dict[str, Score]
    """Each rater's best sitting."""
    without_spot_checks: list[str]
    """The raters who have met every adjudicated case, where the study mixes those in."""

    @property
    def checks(self) -> dict[str, int]:
        return _counted(self.checked_models)


def _counted(models: dict[str, list[Config]]) -> dict[str, int]:
    return {check: len(configs) for check, configs in models.items()}


def raised_checks(study: Study) -> dict[str, int]:
    """In how many models' latest runs each check finds something."""
    return _counted(_checked_models(study))


def _checked_models(study: Study, records: Sequence[RaterRecord] | None = None) -> dict[str, list[Config]]:
    """A packet hides the models, and so has none."""
    if study.packet:
        return {}
    keep_response_counts(study)
    names = [record.rater for record in doubted(read_records(study) if records is None else records)]
    counts = read_response_counts(study, catalog.latest(study), doubted=names)
    return raised(counts)


def read_status(study: Study) -> Status:
    records = read_records(study)
    checks = _checked_models(study, records)
    with study.reading():
        scores, at_work = best_scores(study), [record.rater for record in records if record.n and not record.excluded]
        names = ["disagreements", "hedge", DISPUTES, *["plan"] * has_audit(study)]
        return Status(
            study=study.uuid,
            is_packet=study.packet is not None,
            overlap=study.settings.overlap,
            prompts=len(catalog.prompt_ids(study)),
            models=len(catalog.models(study)),
            judges=catalog.judge_list(study, on_council=True),
            trial_judges=catalog.judge_list(study, on_council=False),
            **totals.stored(study),
            queues={name: Queue(study, Scope(name)).tally() for name in names},
            raters=rater_statuses(study),
            packets=issued(study),
            owed=codebooks.owed(study),
            checked_models=checks,
            same_text=SameText(study.settings.same_text, *repeats(study), contradictions(study)),
            by_rater=records,
            practice=scores,
            without_spot_checks=[rater for rater in sorted({*scores, *at_work}) if has_run_out(study, rater)],
        )
