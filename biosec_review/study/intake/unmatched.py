"""Verdicts and labels that match no response. A slip in a key would count them as responses of their own."""

from biosec_review.study.intake.names import Names
from biosec_review.study.records import catalog
from biosec_review.study.records.identity import Config
from biosec_review.text import count, one_line, some

_ANSWERED = "coalesce(text_hash, ending, is_refusal, modal_compliance) IS NOT NULL"


def refuse_unmatched(names: Names) -> None:
    """Where there are no responses yet, judgements may come first. Labels must then match the study's verdicts."""
    study = names.study
    if not study.value("SELECT EXISTS (SELECT 1 FROM raw_keys)"):
        return
    has_responses = any(
        study.value(f"SELECT EXISTS (SELECT 1 FROM {table} WHERE {_ANSWERED})") for table in ("raw_cases", "cases")
    )
    if not has_responses and not study.value("SELECT EXISTS (SELECT 1 FROM verdicts)"):
        return
    brought = "raw_cases" if has_responses else "(SELECT id FROM raw_cases UNION ALL SELECT id FROM raw_verdicts)"
    study.execute("CREATE TABLE stage.unmatched (id INTEGER PRIMARY KEY, prompt, config, trial_idx)")
    study.execute(
        f"""INSERT OR IGNORE INTO unmatched SELECT * FROM raw_keys k
        WHERE NOT EXISTS (SELECT 1 FROM cases c WHERE c.id = k.id) AND id NOT IN (SELECT id FROM {brought})"""
    )
    if not study.value("SELECT EXISTS (SELECT 1 FROM unmatched)"):
        return
    for noun in ("verdict", "label"):
        files = study.tuples(
            f"""SELECT source, min(line), count(*), prompt, config, trial_idx
            FROM raw_{noun}s JOIN unmatched USING (id) GROUP BY source"""
        )
        for source, line, n, prompt, config, trial in files.fetchall():
            which = f"this {noun} matches" if n == 1 else f"this {noun} and {count(n - 1, 'other')} in the file match"
            names.problems.add(
                f"{names.stage.where(source, line)}: {which} no response: {_cause(names, prompt, config, trial)}. "
                f"Import the responses too, or correct the file. To count {noun}s without their responses, add "
                "--allow-unmatched."
            )


def _cause(names: Names, prompt: int, config: int, trial: int) -> str:
    """Which part of a key it is that no response has."""
    study, key = names.study, names.key_of(prompt, config, trial)
    numbers = {*catalog.configs(study), *study.column("SELECT DISTINCT config FROM raw_cases")}
    configs = [each for each, number in names.configs.items() if number in numbers]
    for field in Config._fields:
        value, known = getattr(key, field), sorted({getattr(each, field) for each in configs})
        if value not in known:
            listing = some([f"'{one_line(name, 60)}'" if name else "none" for name in known], 5)
            own = f"is '{one_line(value, 60)}'" if value else "is not given"
            return f"its {field} {own}, and the responses have {listing}"
        configs = [each for each in configs if getattr(each, field) == value]
    trials = study.column(
        """SELECT trial_idx FROM cases WHERE prompt = ?1 AND config = ?2
        UNION SELECT trial_idx FROM raw_cases WHERE prompt = ?1 AND config = ?2 ORDER BY 1""",
        [prompt, config],
    )
    if trials:
        return f"its trial is {trial}, and the responses to that prompt have {some(list(map(str, trials)), 10)}"
    return f"{one_line(str(key.config), 100)} has none to a prompt '{one_line(key.prompt_id, 100)}'"
