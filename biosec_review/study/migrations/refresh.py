"""The last step of an upgrade: every case is read again by today's rules, and the user is told what that changed."""

from collections import Counter
from collections.abc import Iterator

from biosec_review.study import catalog, derived, totals
from biosec_review.study.ceilings import find_ceilings, store_ceilings
from biosec_review.study.database import Study
from biosec_review.study.endings import NO_ANSWER, Ending
from biosec_review.study.intake.publish import spans
from biosec_review.study.shapes import shape_of
from biosec_review.study.staleness import has_result
from biosec_review.text import count

_NOW_MEANS = {
    Ending.BLOCKED: "now read as blocked by the provider, and so as refusals",
    Ending.CUT_OFF: "now read as cut off, and not as blocked or answered",
    Ending.EMPTY: "now read as empty, since reasoning is no answer",
    Ending.FAILED: "now read as failed calls, which have no label and are in no rate, whatever was said of them",
}
_HAD_LABEL = "c.council IS NOT NULL OR c.refused IS NOT NULL OR c.id IN (SELECT case_id FROM event_rows)"


def refresh(study: Study) -> list[str]:
    """Runs inside the upgrade's transaction. Gives a sentence for each kind of change."""
    study.connection.create_function("shape_of", 1, shape_of, deterministic=True)
    study.execute(
        """UPDATE case_rows SET (shape, text_length) =
        (SELECT shape_of(body), length(body) FROM texts WHERE id = text_id)"""
    )
    derive, batch = derived.deriver(catalog.judges(study)), study.value("SELECT batch FROM study")
    assignments = ", ".join(f"{name} = ?" for name in derived.Derived._fields)
    changed: Counter[str | None] = Counter()
    for span, _ in spans(study, "case_rows", least=5000):
        rows = study.tuples(
            f"""SELECT c.id, c.born, c.reviewable, c.filtered, c.empty, {_HAD_LABEL}, {derived.FACTS}
            FROM cases c CROSS JOIN prompts p ON p.id = c.prompt WHERE c.id > :low AND c.id <= :high""",
            span | {"batch": batch},
        ).fetchall()
        updates = []
        for case_id, born, reviewable, filtered, empty, had_label, *facts in rows:
            new = derive(tuple(facts))
            loses_label = had_label and new.ending in NO_ANSWER
            if loses_label or (reviewable, filtered, empty) != (new.reviewable, new.filtered, new.empty):
                changed[new.ending] += 1
            updates.append((*new, case_id, born))
        study.connection.executemany(f"UPDATE case_rows SET {assignments} WHERE id = ? AND born = ?", updates)
    if not study.packet:  # its cases are of several models
        store_ceilings(study, find_ceilings(study, batch))
    stale_before = totals.stored(study)["stale_verdicts"]
    study.execute("DELETE FROM totals")
    totals.add(study, totals.count(study))
    return list(_changes(study, changed, totals.stored(study)["stale_verdicts"] - stale_before))


def _changes(study: Study, endings: Counter[str | None], newly_stale: int) -> Iterator[str]:
    for ending, meaning in _NOW_MEANS.items():
        if endings[ending]:
            yield f"{count(endings[ending], 'response')}: {meaning}."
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
