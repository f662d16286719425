"""Reads a study to tell where its audit stands, for one of the people who work on it."""

from dataclasses import dataclass

from biosec_review.metrics.audit.correction import correct
from biosec_review.metrics.audit.narrowing import AfterRound, narrowing
from biosec_review.metrics.audit.results import Correction
from biosec_review.study.reading.frames import load_frames
from biosec_review.study.records import catalog, raters
from biosec_review.study.storage.database import Study
from biosec_review.study.work.plans import load_audit
from biosec_review.study.work.progress import pace
from biosec_review.study.work.queues import Queue, Scope
from biosec_review.study.work.rounds import ASSUMED_PACE, AuditRound, awaits_round, last_round
from biosec_review.study.work.selection import withholds_any


@dataclass(frozen=True)
class AuditStanding:
    correction: Correction
    rounds: list[AfterRound]
    round: AuditRound | None
    """The last that was drawn, if the last plan has rounds."""
    open_cases: int
    """This and the rest are about the person who looks. These they could label now, or take over."""
    seconds_per_case: float
    awaits_round: bool
    is_blind: bool
    """Cases may still come to them, about which they must learn nothing."""
    study_models: int


def read_standing(study: Study, rater: str) -> AuditStanding | None:
    """None where there is no audit, or none of its responses is left."""
    study.refuse_packet()
    with study.reading():
        frames, audit = load_frames(study), load_audit(study)
        queue = Queue(study, Scope("plan"), rater)
        is_excluded = rater in raters.excluded(study)
        open_cases = 0 if is_excluded else len(queue.page(queue.wanted, limit=len(frames.responses) + 1))
        open_cases += 0 if is_excluded else len(raters.orphaned(study))
        seconds, awaits = pace(study, rater) or ASSUMED_PACE, awaits_round(study, rater)
        is_blind, latest, models = awaits or withholds_any(study, rater), last_round(study), len(catalog.configs(study))
    correction = correct(frames, audit)
    if audit is None or correction.progress is None:
        return None
    rounds = narrowing(frames, audit, correction.last_planned)
    return AuditStanding(correction, rounds, latest, open_cases, seconds, awaits, is_blind, models)
