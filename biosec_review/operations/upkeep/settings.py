"""Changing a study's settings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from biosec_review.study import hints
from biosec_review.study.intake import intake
from biosec_review.study.intake.publish import Progress
from biosec_review.study.intake.rereading import reread_unknown_reasons
from biosec_review.study.records import catalog, identical_texts
from biosec_review.study.records.endings import stop_reasons
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.filesystem import content_lock
from biosec_review.text import count

from ..exclusions import change_exclusions


class SettingChanges(NamedTuple):
    """What is empty stays as it is."""

    numbers: Mapping[str, Any]
    """The overlap, the share of spot checks, the pass mark and whether it is required."""
    seat: Sequence[str] = ()
    unseat: Sequence[str] = ()
    same_text: str | None = None
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    stop_reasons: Mapping[str, str] = {}
    run_order: Sequence[str] = ()


def change_settings(study: Study, changes: SettingChanges, progress: Progress) -> list[str]:
    """Gives what followed from the changes, in sentences."""
    if changes.same_text or changes.numbers.keys() - {"overlap"}:
        study.refuse_packet()
    news = _explain(study, changes.stop_reasons, progress) if changes.stop_reasons else []
    if any(changes):
        with study.writing():
            if changes.exclude or changes.include:
                change_exclusions(study, changes.exclude, changes.include)
            study.configure(**changes.numbers)
            if changes.run_order:
                catalog.state_run_order(study, changes.run_order)
    if changes.seat or changes.unseat:
        with intake(study, progress=progress) as incoming:
            for judge in (*changes.unseat, *changes.seat):
                incoming.seat(judge, on_council=judge in changes.seat)
            incoming.commit()
    if changes.same_text:
        with content_lock(study.path, lambda: progress("waiting for an import to finish", 0, 0)):
            identical_texts.set_same_text(study, changes.same_text)
    return news


def _explain(study: Study, meanings: Mapping[str, str], progress: Progress) -> list[str]:
    """The meanings are saved, and their cases read again, in one transaction."""
    changed: Counter[str | None] = Counter()
    with intake(study, progress=progress) as incoming:
        setting = stop_reasons.with_meanings(study, meanings)

        def save() -> None:
            study.configure(stop_reasons=setting)
            changed.update(reread_unknown_reasons(study))

        incoming.commit(save)
    news = [f"The ending of {count(n, 'response')} is now {ending}." for ending, n in changed.items()]
    if left := stop_reasons.not_understood(study):
        news.append(hints.unknown_stop_reasons(left, study.path))
    return news
