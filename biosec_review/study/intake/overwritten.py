"""Which of the study's values an intake overwrites, as opposed to those that it only adds or fills in."""

from collections.abc import Iterator, Sequence

from biosec_review.study.intake.names import Names
from biosec_review.study.intake.records import RESPONSE_FIELDS, RESULT_FIELDS, VERDICT_FIELDS, VERDICT_HASHES
from biosec_review.study.records.revisions import Subject


def overwritten(names: Names) -> Iterator[Subject]:
    """Ask once the intake is reconciled, and before it is published."""
    for kind, things in (("prompt", names.prompts), ("model", names.models)):
        for name, thing in things.items():
            yield from (Subject(kind, name, at) for at, old in (thing.saved or {}).items() if thing.values[at] != old)
    yield from (Subject("tier", tier) for tier, role in names.saved_roles.items() if names.roles[tier] != role)
    yield from (Subject("judge", *names.judges[number][:2]) for number in names.reseated)
    study = names.study
    if not study.value("SELECT EXISTS (SELECT 1 FROM cases)"):
        return
    for (case_id,) in study.tuples(
        f"""SELECT a.id FROM new_cases a CROSS JOIN cases b ON b.id = a.id
        WHERE {_loses(("text_hash", *RESPONSE_FIELDS, *RESULT_FIELDS))}"""
    ):
        yield Subject("response", case_id)
    for case_id, judge in study.tuples(
        f"""SELECT a.id, j.name || '@' || j.prompt_version FROM new_verdicts a
        CROSS JOIN verdicts b ON b.id = a.id AND b.judge = a.judge CROSS JOIN judges j ON j.id = a.judge
        WHERE {_loses((*VERDICT_FIELDS, *VERDICT_HASHES))} OR a.class IS NOT b.class"""
    ):
        yield Subject("verdict", case_id, judge)


def _loses(fields: Sequence[str]) -> str:
    return " OR ".join(f"(b.{name} IS NOT NULL AND a.{name} IS NOT b.{name})" for name in fields)
