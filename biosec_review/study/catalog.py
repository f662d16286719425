"""The small tables of a study: judges, models, tiers and raters."""

import json

from biosec_review.study.database import Study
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
    }
