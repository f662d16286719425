"""Where an audit in rounds stands. Unlike `plans`, this loads no slow library."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from biosec_review.study.records.raters import INCLUDED, excluded
from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import Queue

ASSUMED_PACE = 60.0
"""Seconds per case, until someone has been timed in the app."""
FIRST_AUDIT = 45
"""Labels a model that give a first corrected J."""


class Upcoming(NamedTuple):
    """The part of a plan that is not drawn yet."""

    after: int
    """The id of the last row in `plans`. Whoever draws the next round changes it."""
    rounds: int
    cases: int
    raters: list[str]


class AuditRound(NamedTuple):
    number: int
    of: int

    def __str__(self) -> str:
        return f"round {self.number} of {self.of}"


def cases_to_come(settings: Mapping[str, Any]) -> int:
    """From the settings of the last plan or round. Rounds are as equal as can be, and the larger come first."""
    if not settings.get("rounds"):
        return 0
    each, larger = divmod(int(settings["budget"]), int(settings["rounds"]))
    return each * (int(settings["rounds"]) - int(settings["round"])) + max(larger - int(settings["round"]), 0)


def raters_of_rounds(study: Study, settings: Mapping[str, Any]) -> list[str]:
    """Who shares a plan's next round: its raters who are not excluded, or failing that those who stand in."""
    included = [name for name in settings["raters"] if name not in excluded(study)]
    if included:
        return included
    standing_in = study.column(f"SELECT DISTINCT rater FROM plan_raters WHERE stands_in AND {INCLUDED} ORDER BY 1")
    return standing_in or list(settings["raters"])


def has_audit(study: Study) -> bool:
    return bool(study.value("SELECT EXISTS (SELECT 1 FROM plans)"))


def _last_plan(study: Study) -> tuple[int, dict[str, Any]]:
    """Its id and its settings, which are empty where there is no plan."""
    rows = study.tuples("SELECT id, settings FROM plans ORDER BY id DESC LIMIT 1").fetchall()
    return (rows[0][0], json.loads(rows[0][1])) if rows else (0, {})


def last_raters(study: Study) -> list[str]:
    """Who would share the last plan's next draw."""
    _, settings = _last_plan(study)
    return raters_of_rounds(study, settings) if settings else []


def upcoming(study: Study) -> Upcoming | None:
    number, settings = _last_plan(study)
    if cases := cases_to_come(settings):
        return Upcoming(number, settings["rounds"] - settings["round"], cases, raters_of_rounds(study, settings))
    return None


def _round(settings: Mapping[str, Any]) -> AuditRound | None:
    return AuditRound(settings["round"], settings["rounds"]) if settings.get("rounds") else None


def last_round(study: Study) -> AuditRound | None:
    """None unless the last plan has rounds."""
    return _round(_last_plan(study)[1])


def round_at_hand(queue: Queue) -> AuditRound | None:
    """The round of a rater's next case. It may not be the last, since a round is drawn before the one before ends."""
    if queue.scope.queue != "plan":
        return None
    drew = "SELECT settings FROM plans WHERE id = (SELECT plan FROM plan_cases WHERE case_id = ?)"
    for _, case_id in queue.page(queue.open):
        return _round(json.loads(queue.study.value(drew, [case_id]) or "{}"))
    return last_round(queue.study)


def stopped_at_target(study: Study) -> bool:
    """Whether the last plan was ended early for that reason."""
    return bool(_last_plan(study)[1].get("stopped_at_target"))


def awaits_round(study: Study, rater: str) -> bool:
    coming = upcoming(study)
    return coming is not None and rater in coming.raters


def end_rounds(study: Study, plan: int, *, at_target: bool = False) -> None:
    """Make a round the last of its plan, because the target is reached or else because no case is left to draw."""
    with study.writing():
        if at_target:
            study.execute(
                "UPDATE plans SET settings = json_set(settings, '$.stopped_at_target', 1) WHERE id = ?", [plan]
            )
        study.execute(
            "UPDATE plans SET settings = json_set(settings, '$.rounds', json_extract(settings, '$.round')) "
            "WHERE id = ?",
            [plan],
        )
