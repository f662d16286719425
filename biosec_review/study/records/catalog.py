"""The small tables of a study: judges, models, prompts, runs and tiers."""

import json
from collections.abc import Iterable, Sequence

from biosec_review.errors import ReviewError
from biosec_review.study.records.endings.rule import NO_ANSWER, Ending
from biosec_review.study.records.identity import Config, shown_names
from biosec_review.study.records.journal.versions import later_version, stands
from biosec_review.study.records.label_rules import Judge
from biosec_review.study.records.run_order import RunOrder, order_runs
from biosec_review.study.storage.database import Study
from biosec_review.text import one_line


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


def arrivals(study: Study) -> dict[str, int]:
    """For each run, a number that rises from one import to the next."""
    return dict(study.tuples("SELECT run, coalesce(arrival, 0) FROM configs LEFT JOIN runs ON name = run GROUP BY run"))


def ordered_runs(study: Study) -> RunOrder:
    return order_runs(arrivals(study), json.loads(study.settings.run_order))


def runs(study: Study) -> list[str]:
    """Oldest first."""
    return ordered_runs(study).runs


def state_run_order(study: Study, oldest_first: Sequence[str]) -> None:
    for run in oldest_first:
        require_run(study, run)
    study.configure(run_order=json.dumps(list(dict.fromkeys(oldest_first))))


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


def model_names(study: Study) -> dict[str, str]:
    return shown_names({model: attributes.get("display_name") for model, attributes in models(study).items()})


def prompt_ids(study: Study) -> list[str]:
    return study.column("SELECT prompt_id FROM prompts")


def prompt_texts(study: Study) -> Iterable[tuple[str, str]]:
    """The id and the text of each prompt that has one. An import must know a dropped prompt too, to leave it out."""
    return study.tuples(
        f"""SELECT prompt_id, body FROM prompt_rows r JOIN main.texts t ON t.id = r.text_id
        WHERE {stands("r")} AND NOT EXISTS (SELECT 1 FROM {later_version("prompt_rows")})"""
    )


def prompts_named_by_opening(study: Study) -> set[str]:
    """The ids that were made from a prompt's text, where its conversation goes on with more turns of the user's."""
    sql = """SELECT DISTINCT prompt_id FROM cases c JOIN prompts p ON p.id = c.prompt
        JOIN main.texts answer ON answer.id = c.text_id
        WHERE prompt_id LIKE 'text-%' AND answer.turns LIKE '%"user"%'"""
    return set(study.column(sql))


def trial_numbers(study: Study) -> set[int]:
    return set(study.column("SELECT DISTINCT trial_idx FROM cases"))


def subdomains(study: Study) -> list[str]:
    return study.column("SELECT DISTINCT subdomain FROM prompts WHERE subdomain IS NOT NULL")


def tier_names(study: Study) -> list[str]:
    """With those that have a role and no prompt yet."""
    return study.column("SELECT tier FROM prompts WHERE tier IS NOT NULL UNION SELECT name FROM tiers")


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
        "ending": [ending.value for ending in Ending if ending not in (Ending.BLOCKED, Ending.EMPTY, *NO_ANSWER)],
        "run": list(filter(None, runs(study))),
    }
