"""Who the study's raters are, and whose labels are set aside."""

from collections.abc import Sequence
from difflib import get_close_matches
from itertools import cycle

from biosec_review.errors import AdvisedError, ReviewError
from biosec_review.study import hints
from biosec_review.study.records.journal.amendments import former_names
from biosec_review.study.records.spellings import are_numbered_apart, as_known, letters_and_digits
from biosec_review.study.storage.database import Study
from biosec_review.text import one_line

INCLUDED = "rater NOT IN excluded_raters"
"""SQL about any row that has a rater."""


def known(study: Study) -> list[str]:
    """Everyone who has a label, a share of a plan, a packet or practice."""
    return study.column(
        """WITH RECURSIVE r (name) AS (
            SELECT min(rater) FROM events
            UNION ALL SELECT (SELECT min(rater) FROM events WHERE rater > name) FROM r WHERE name IS NOT NULL)
        SELECT name FROM r WHERE name IS NOT NULL UNION SELECT rater FROM plan_raters UNION SELECT rater FROM packets
        UNION SELECT rater FROM practice ORDER BY 1"""
    )


def has_labelled(study: Study, rater: str) -> bool:
    """Someone who has only looked at cases has not."""
    return bool(study.value("SELECT 1 FROM events WHERE rater = ? AND compliance IS NOT NULL LIMIT 1", [rater]))


def known_spelling(study: Study, rater: str) -> str:
    """The name as the study has it, so that `Ann` and `ann` do not become two people who agree with each other."""
    former = former_names(study, "rater")
    name = as_known("rater", rater, [*known(study), *former])
    return former.get(name, name)


def likely_meant(study: Study, rater: str) -> str | None:
    """The known name for which a new one looks like a slip."""
    names = known(study)
    if rater in names:
        return None
    plain = letters_and_digits(rater)
    others = {letters_and_digits(name): name for name in names if not are_numbered_apart(rater, name)}
    swapped = [name for name in others if sorted(name) == sorted(plain)]
    return next((others[name] for name in get_close_matches(plain, others, 1, 0.8) + swapped), None)


def excluded(study: Study) -> list[str]:
    return study.column("SELECT rater FROM excluded_raters ORDER BY 1")


def refuse_excluded(study: Study, rater: str) -> None:
    if rater in excluded(study):
        command = hints.command(study.path, "settings", "--include-rater", rater)
        raise AdvisedError(
            f"{one_line(rater)} is excluded, so new labels would not count.",
            in_shell=f"{command} undoes that.",
            in_app="The screen of agreement and raters takes them back.",
        )


def set_excluded(study: Study, rater: str, is_excluded: bool) -> None:
    """No label changes. The audit's other raters stand in for someone who is excluded, for as long as that lasts."""
    with study.writing():
        rater, names = known_spelling(study, rater), known(study)
        if rater not in names:
            listing = one_line(", ".join(names), 300) or "none"
            raise ReviewError(f"the study has no rater '{one_line(rater)}'. It has: {listing}.")
        if is_excluded:
            study.insert("excluded_raters", {"rater": rater}, "IGNORE")
        else:
            study.execute("DELETE FROM excluded_raters WHERE rater = ?", [rater])
        deal_again(study)


def deal_again(study: Study) -> None:
    """Make the audit's stand-ins follow the exclusions."""
    with study.writing():
        study.execute(
            f"""DELETE FROM plan_raters AS s WHERE stands_in
            AND EXISTS (SELECT 1 FROM plan_raters WHERE case_id = s.case_id AND NOT stands_in AND {INCLUDED})
            AND NOT EXISTS (SELECT 1 FROM event_rows WHERE case_id = s.case_id AND seat = s.rater)"""
        )
        stand_in(study, study.column(f"SELECT DISTINCT rater FROM plan_raters WHERE {INCLUDED} ORDER BY 1"))
        study.execute("DELETE FROM doubts_ranked")


def orphaned(study: Study) -> list[int]:
    """The drawn cases whose raters are all excluded, in the plan's order."""
    return study.column(
        f"""SELECT case_id FROM plan_raters JOIN plan_cases USING (case_id) WHERE EXISTS (SELECT 1 FROM excluded_raters)
        GROUP BY case_id HAVING NOT max({INCLUDED}) ORDER BY position"""
    )


def stand_in(study: Study, raters: Sequence[str]) -> None:
    """Deal those cases out in turn, so that each rater's share stays a random one."""
    with study.writing():
        study.connection.executemany(
            "INSERT OR IGNORE INTO plan_raters (case_id, rater, stands_in) VALUES (?, ?, 1)",
            zip(orphaned(study), cycle(raters)),
        )
