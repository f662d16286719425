"""The small tables of a study: judges, models, tiers and raters."""

import json

from biosec_review.study.database import Study
from biosec_review.study.endings import Ending
from biosec_review.study.rules import Judge


def judges(study: Study) -> dict[int, Judge]:
    rows = study.tuples("SELECT id, name, prompt_version, on_council FROM judges")
    return {number: Judge(name, version, bool(seated)) for number, name, version, seated in rows}


def judge_names(study: Study) -> dict[int, str]:
    """A name for each judge, with its prompt version where the name alone would be ambiguous."""
    known = judges(study)
    names = [judge.name for judge in known.values()]
    return {
        number: f"{name}@{version}" if version and names.count(name) > 1 else name
        for number, (name, version, _) in known.items()
    }


def judge_list(study: Study, on_council: bool) -> list[str]:
    known = judges(study)
    return sorted(name for number, name in judge_names(study).items() if known[number].on_council == on_council)


def known_spelling(study: Study, rater: str) -> str:
    """The name as the study has it, so that `Ann` and `ann` do not become two people who agree with each other."""
    names = study.column(
        """WITH RECURSIVE r (name) AS (
            SELECT min(rater) FROM event_rows
            UNION ALL SELECT (SELECT min(rater) FROM event_rows WHERE rater > name) FROM r WHERE name IS NOT NULL)
        SELECT name FROM r WHERE name IS NOT NULL UNION SELECT rater FROM plan_raters UNION SELECT rater FROM packets"""
    )
    return rater if rater in names else next((name for name in names if name.casefold() == rater.casefold()), rater)


def models(study: Study) -> dict[str, dict[str, str]]:
    """Each model's attributes."""
    return {model: json.loads(text) for model, text in study.tuples("SELECT model, attributes FROM models ORDER BY 1")}


def tier_roles(study: Study) -> dict[str, str]:
    return dict(study.tuples("SELECT name, role FROM tiers"))


def filter_values(study: Study) -> dict[str, list[str]]:
    """What a queue can be filtered by."""
    return {
        "model": study.column("SELECT DISTINCT model FROM configs ORDER BY 1"),
        **{
            name: study.column(f"SELECT DISTINCT {name} FROM prompts WHERE {name} IS NOT NULL ORDER BY 1")
            for name in ("tier", "subdomain")
        },
        "ending": [ending.value for ending in Ending if ending not in (Ending.BLOCKED, Ending.EMPTY)],
    }
