"""The small tables of a study: judges, models, runs and tiers."""

import json
import re
from collections.abc import Iterable

from biosec_review.errors import ReviewError
from biosec_review.study.database import Study
from biosec_review.study.endings import Ending
from biosec_review.study.identity import Config
from biosec_review.study.rules import Judge
from biosec_review.text import one_line

_DATE = re.compile(r"\d{4}-\d\d(-\d\d)?")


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


def configs(study: Study) -> dict[int, Config]:
    """By number, which is the order in which they came."""
    return {n: Config(*key) for n, *key in study.tuples("SELECT id, model, harness, run FROM configs ORDER BY id")}


def runs(study: Study) -> list[str]:
    """Oldest first: the unnamed one, then by date if each name holds one, as `2026-12` does, and else as they came."""
    came = list(dict.fromkeys(config.run for config in configs(study).values()))
    dates = {run: _DATE.search(run) for run in came if run}
    if all(dates.values()):
        came.sort(key=lambda run: date[0] if (date := dates.get(run)) else "")
    return sorted(came, key=bool)


def latest(study: Study, among: Iterable[Config] | None = None) -> set[Config]:
    """The latest run of each model, in each of its harnesses."""
    age = {run: place for place, run in enumerate(runs(study))}
    in_order = sorted(configs(study).values() if among is None else among, key=lambda config: age[config.run])
    return set({(config.model, config.harness): config for config in in_order}.values())


def require_run(study: Study, run: str) -> None:
    if run not in (known := runs(study)):
        listing = one_line(", ".join(filter(None, known)), 300) or "none with a name"
        raise ReviewError(f"the study has no run '{one_line(run)}'. It has: {listing}.")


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
        "run": list(filter(None, runs(study))),
    }
