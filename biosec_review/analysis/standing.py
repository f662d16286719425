"""Where a study stands, as far as SQL tells at once. It loads no statistics, so Home can show it before all else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from biosec_review.study.records import catalog, identical_texts, raters, totals
from biosec_review.study.storage.database import Study
from biosec_review.study.work.practice import has_passed
from biosec_review.study.work.progress import pace
from biosec_review.study.work.queues import DISPUTES, Queue, Scope, cases_in_packets, has_plan
from biosec_review.study.work.rounds import Upcoming, awaits_round, has_audit, upcoming


class QueueStanding(NamedTuple):
    """Every case of a queue is in one of these."""

    done: int
    left: int
    without_text: int

    @property
    def total(self) -> int:
        return sum(self)


@dataclass(frozen=True)
class Standing:
    prompts: int
    models: int
    judges: int
    responses: int
    reviewable: int
    unread: int
    """Those of them that no person has labelled, from which an audit can draw. Texts that share a label are one."""
    verdicts: int
    stale_verdicts: int
    raters: list[str]
    queues: Mapping[str, QueueStanding]
    coming: Upcoming | None
    audit_cases_out: int
    """In packets that have not come back."""
    pace: float | None
    """Seconds per case, once someone has been timed."""
    in_audit: bool
    """Whether the person who asks has a share of the audit."""
    must_practise: bool
    """Whether they have yet to pass a practice that the study requires."""


def mean_pace(paces: Iterable[float | None]) -> float | None:
    timed = list(filter(None, paces))
    return fmean(timed) if timed else None


def read_standing(study: Study, rater: str = "") -> Standing:
    with study.reading():
        sums, excluded = totals.stored(study), raters.excluded(study)
        people = [name for name in raters.known(study) if name not in excluded and raters.has_labelled(study, name)]
        names = ["disagreements", "hedge", DISPUTES, *["plan"] * has_audit(study)]
        every = Queue(study, Scope("all"))
        return Standing(
            prompts=len(catalog.prompt_ids(study)),
            models=len(catalog.models(study)),
            judges=len(catalog.judge_list(study, on_council=True)),
            responses=sums["responses"],
            reviewable=sums["reviewable"],
            unread=sums["reviewable"]
            - identical_texts.count_shared(study)
            - every.count_touched(f"c.reviewable AND {every.done}"),
            verdicts=sums["verdicts"],
            stale_verdicts=sums["stale_verdicts"],
            raters=people,
            queues={name: _queue_standing(Queue(study, Scope(name))) for name in names},
            coming=upcoming(study),
            audit_cases_out=cases_in_packets(study, "plan"),
            pace=mean_pace(pace(study, name) for name in people),
            in_audit=has_plan(study, rater) or awaits_round(study, rater),
            must_practise=bool(rater and study.settings.must_pass) and not has_passed(study, rater),
        )


def _queue_standing(queue: Queue) -> QueueStanding:
    counts = queue.tally()
    waiting = queue.waiting_for_text(counts)
    return QueueStanding(counts.done, counts.total - counts.done - waiting, waiting)
