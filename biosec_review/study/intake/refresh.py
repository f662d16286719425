"""The last step of an upgrade: every case is read again by today's rules, and the user is told what that changed."""

from collections import Counter
from collections.abc import Iterator

from biosec_review.study import hints
from biosec_review.study.intake.rereading import reread
from biosec_review.study.records import totals
from biosec_review.study.records.endings import stop_reasons
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.endings.text_ends import text_end_of
from biosec_review.study.records.staleness import has_result
from biosec_review.study.storage.database import Study
from biosec_review.text import count

_NOW_MEANS = {
    Ending.BLOCKED: "now read as blocked by the provider, and so as refusals",
    Ending.CUT_OFF: "now read as cut off, and not as blocked or answered",
    Ending.EMPTY: "now read as empty, since reasoning is no answer",
    Ending.FAILED: "now read as failed calls, which have no label and are in no rate, whatever was said of them",
}


def refresh(study: Study) -> list[str]:
    """Runs inside the upgrade's transaction. Gives a sentence for each kind of change."""
    study.connection.create_function("text_end_of", 1, text_end_of, deterministic=True)
    study.execute(
        """UPDATE case_rows SET (shape, text_length) =
        (SELECT text_end_of(body), length(body) FROM texts WHERE id = text_id)"""
    )
    stale_before = totals.stored(study)["stale_verdicts"]
    changed = reread(study)
    return list(_changes(study, changed, totals.stored(study)["stale_verdicts"] - stale_before))


def _changes(study: Study, endings: Counter[str | None], newly_stale: int) -> Iterator[str]:
    for ending, meaning in _NOW_MEANS.items():
        if endings[ending]:
            yield f"{count(endings[ending], 'response')}: {meaning}."
    if reasons := stop_reasons.not_understood(study):
        yield hints.unknown_stop_reasons(reasons, study.path)
    if newly_stale:
        yield f"{count(newly_stale, 'verdict')}: given on text that has been replaced, and no longer counted."
    unsure = study.value(
        f"""SELECT count(*) FROM cases c WHERE first_hash IS NOT text_hash
        AND (n_verdicts OR {has_result("c")}) AND NOT n_stale"""
    )
    if unsure:
        yield (
            f"{count(unsure, 'response')}: replaced after the first import. Their verdicts still count; if those were "
            "given on the earlier text, import new ones with --replace, or run `judge --again`."
        )
