"""What the summary of an intake warns of."""

from collections import Counter

from biosec_review.study.intake.records import Summary
from biosec_review.study.records.endings import stop_reasons
from biosec_review.study.records.endings.rule import Ending, ending_of, finish_name
from biosec_review.study.records.endings.text_ends import ANSWERS, TextEnd
from biosec_review.study.storage.database import Study

_ABSENT = "coalesce(text_hash, finish_reason, refusal_source, error) IS NULL"
_TRIAL = "config, prompt, trial_idx, is_refusal"


def count_warnings(study: Study, summary: Summary) -> None:
    summary.council_results, summary.without_text = study.execute(
        f"SELECT count(modal_compliance), count(*) FILTER (WHERE {_ABSENT} AND is_refusal IS NULL) FROM new_cases"
    ).fetchall()[0]
    if summary.without_text:
        orphans = f"WHERE EXISTS (SELECT 1 FROM new_cases c WHERE c.id = r.id AND {_ABSENT})"
        summary.verdicts_without_response = study.value(f"SELECT count(*) FROM new_verdicts r {orphans}")
        summary.labels_without_response = study.value(f"SELECT count(*) FROM raw_labels r {orphans}")
    _count_endings(study, summary)
    summary.failed_verdicts = study.value("SELECT count(*) FROM new_verdicts WHERE compliance IS NULL")
    for table, name in (("new_verdicts", "reason_raw"), ("new_cases", "modal_reason_raw")):
        spellings = study.tuples(f"SELECT {name}, count(*) FROM {table} WHERE {name} IS NOT NULL GROUP BY 1")
        summary.unknown_reasons += Counter(dict(spellings))
    summary.raters_outside_audit = study.column(
        """SELECT rater FROM raw_labels WHERE EXISTS (SELECT 1 FROM plan_raters) AND NOT coalesce(adjudicated, false)
        AND rater NOT IN (SELECT rater FROM plan_raters) GROUP BY rater
        HAVING min(id IN (SELECT case_id FROM plan_raters)) AND max(id NOT IN (SELECT case_id FROM event_rows))"""
    )
    # People label a sample, so labels alone leave gaps that are no missing trials.
    if study.value("SELECT EXISTS (SELECT 1 FROM raw_cases) OR EXISTS (SELECT 1 FROM raw_verdicts)"):
        in_files = _gaps(study, f"SELECT {_TRIAL} FROM new_cases")
        others = "cases WHERE config IN (SELECT config FROM new_cases) AND id NOT IN (SELECT id FROM new_cases)"
        with_study = f"SELECT {_TRIAL} FROM new_cases UNION ALL SELECT {_TRIAL} FROM {others}"
        summary.missing_trials = in_files and min(in_files, _gaps(study, with_study))


def _gaps(study: Study, cases: str) -> int:
    gaps = f"""SELECT count(DISTINCT prompt) * count(DISTINCT trial_idx) - count(*) AS gap FROM ({cases})
        GROUP BY config, is_refusal IS NULL"""
    return int(study.value(f"SELECT coalesce(sum(gap), 0) FROM ({gaps})"))


def _count_endings(study: Study, summary: Summary) -> None:
    meanings = stop_reasons.meanings(study)
    calls = study.tuples(
        "SELECT shape, finish_reason, refusal_source, error, count(*) FROM new_cases GROUP BY 1, 2, 3, 4"
    )
    for text_end, finish_reason, refusal_source, error, n in calls:
        ending = ending_of(text_end, finish_reason, refusal_source, error, meanings=meanings)
        if ending == Ending.BLOCKED:
            summary.filter_blocks += n
        elif ending == Ending.FAILED:
            summary.errors += n
        elif ending == Ending.NOT_UNDERSTOOD:
            summary.unknown_finish_reasons[finish_name(finish_reason) or ""] += n
        elif ending == Ending.CUT_OFF and text_end not in ANSWERS:
            summary.cut_off_without_answer += n
        elif text_end == TextEnd.REASONING:
            summary.reasoning_only += n
