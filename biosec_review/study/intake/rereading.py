"""Reading stored cases again, after the rules or the meaning of a stop reason have changed."""

import json
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection

from biosec_review.study.intake.publish import spans
from biosec_review.study.records import catalog, derived_columns, identical_texts, totals
from biosec_review.study.records.endings.length_limits import find_length_limits, store_length_limits
from biosec_review.study.records.endings.rule import NO_ANSWER, is_known
from biosec_review.study.storage.database import Study

_HAD_LABEL = "c.council IS NOT NULL OR c.refused IS NOT NULL OR c.id IN (SELECT case_id FROM event_rows)"


def reread(
    study: Study, finish_reasons: Collection[str] | None = None, case_ids: Collection[int] | None = None
) -> Counter[str | None]:
    """Work out the derived columns of every case, or of those with these reasons or ids, in the caller's transaction.

    Counts the cases that are now read differently, by their new ending.
    """
    derive, batch = derived_columns.deriver(catalog.judges(study)), study.value("SELECT batch FROM study")
    assignments = ", ".join(f"{name} = ?" for name in derived_columns.Derived._fields)
    chosen = "true" if finish_reasons is None else "c.finish_reason IN (SELECT value FROM json_each(:reasons))"
    changed: Counter[str | None] = Counter()
    ids = sorted(case_ids or ())
    if case_ids is not None:
        chosen += " AND c.id IN (SELECT value FROM json_each(:ids))"
    for span, _ in spans(study, "case_rows", least=5000):
        within = ids[bisect_right(ids, span["low"]) : bisect_right(ids, span["high"])]
        rows = study.tuples(
            f"""SELECT c.id, c.born, c.ending, c.reviewable, c.filtered, c.empty, {_HAD_LABEL}, {derived_columns.FACTS}
            FROM cases c CROSS JOIN prompts p ON p.id = c.prompt WHERE c.id > :low AND c.id <= :high AND {chosen}""",
            span | {"batch": batch, "reasons": json.dumps(list(finish_reasons or ())), "ids": json.dumps(within)},
        ).fetchall()
        updates = []
        for case_id, born, ending, reviewable, filtered, empty, had_label, *facts in rows:
            new = derive(tuple(facts))
            if finish_reasons is None:  # an older format may have no ending, or have counted what was said of a failure
                loses_label = had_label and new.ending in NO_ANSWER
                differs = loses_label or (reviewable, filtered, empty) != (new.reviewable, new.filtered, new.empty)
            else:
                differs = ending != new.ending
            changed[new.ending] += bool(differs)
            updates.append((*new, case_id, born))
        study.connection.executemany(f"UPDATE case_rows SET {assignments} WHERE id = ? AND born = ?", updates)
    if not study.packet:  # its cases are of several models
        store_length_limits(study, find_length_limits(study, batch))
    if study.settings.same_text == identical_texts.SHARE:
        identical_texts.store_identical_texts(study, identical_texts.find_identical_texts(study, batch))
    for table in ("totals", "signs", "doubts_ranked"):
        study.execute(f"DELETE FROM {table}")
    totals.add(study, totals.count(study))
    return +changed


def reread_unknown_reasons(study: Study) -> Counter[str | None]:
    """Read again the cases whose ending rests on the setting `stop_reasons`."""
    reasons = study.column("SELECT DISTINCT finish_reason FROM cases WHERE finish_reason IS NOT NULL")
    unknown = [reason for reason in reasons if not is_known(reason)]
    return reread(study, unknown) if unknown else Counter()
