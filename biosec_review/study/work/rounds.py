"""Where an audit in rounds stands. Unlike `plans`, this loads no slow library."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from biosec_review.study.records.raters import INCLUDED, excluded
from biosec_review.study.storage.database import Study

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


def awaits_round(study: Study, rater: str) -> bool:
    coming = upcoming(study)
    return coming is not None and rater in coming.raters


def end_rounds(study: Study, plan: int) -> None:
    """Make a round the last of its plan, because no case is left to draw."""
    with study.writing():
        study.execute(
            "UPDATE plans SET settings = json_set(settings, '$.rounds', json_extract(settings, '$.round')) "
            "WHERE id = ?",
            [plan],
        )
