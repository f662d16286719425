"""Giving a model, run, judge or rater another name, or joining it to one that has that name, and the way back.

No id changes. A plain rename is undone by renaming back. A join notes which rows it moved, and only those go back.
"""

import json
import time
from functools import partial

from biosec_review.errors import ReviewError
from biosec_review.study.history.listing import named
from biosec_review.study.history.names_in_rows import NAMED_IN, Naming, in_run_order, with_names
from biosec_review.study.records import catalog, raters
from biosec_review.study.records.identity import Key, case_name
from biosec_review.study.records.journal import changes, entries
from biosec_review.study.records.journal.versions import stands
from biosec_review.study.storage.database import Study
from biosec_review.study.work import holds
from biosec_review.text import one_line

_KEYS = "(SELECT key FROM history_keys WHERE entry = :entry AND kind = :kind)"
_MOVED = {"model": "case", "run": "case", "judge": "verdict", "rater": "event of a rater"}
"""By field, the kind of the keys that a join notes."""
_TABLES = (*NAMED_IN, "plans")


def is_in_use(study: Study, field: str, name: str) -> bool:
    """Whether any row has this name, even one that is set aside."""
    if field == "rater":
        return name in raters.known(study) or bool(
            study.value("SELECT 1 FROM event_rows WHERE rater = ? LIMIT 1", [name])
        )
    if field == "judge":
        sql = "SELECT 1 FROM verdict_rows WHERE judge IN (SELECT id FROM judge_rows WHERE name = ?) LIMIT 1"
    else:
        sql = f"SELECT 1 FROM case_rows WHERE config IN (SELECT id FROM config_rows WHERE {field} = ?) LIMIT 1"
    return bool(study.value(sql, [name])) or (field == "model" and name in catalog.models(study))


def rename(study: Study, field: str, old: str, new: str) -> None:
    """To a name that is not in use."""
    _refuse_open_app(study, field, old)
    if field == "rater":
        study.execute("UPDATE event_rows SET rater = ? WHERE rater = ?", [new, old])
    else:  # a row that has the new name already is one that an earlier join has emptied
        table, column = ("judge_rows", "name") if field == "judge" else ("config_rows", field)
        study.execute(f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?", [new, old])
    naming = _one_name(field, old, new)
    _rename_in_tables(study, naming, (*_TABLES, "revisions"))
    for entry in study.column("SELECT DISTINCT entry FROM history_changes"):
        changes.keep_changes(
            study, entry, changes.rewritten(changes.changes_of(study, entry), partial(with_names, naming))
        )


def join(study: Study, entry: int, field: str, old: str, new: str) -> None:
    _refuse_open_app(study, field, old)
    if example := _clash(study, field, old, new):
        raise ReviewError(
            f"{named(field, old)} cannot be joined to {named(field, new)}, because {example}. Choose another name, "
            "or take back the import that brought one of the two."
        )
    if field == "rater":
        moved = "SELECT uuid FROM event_rows WHERE rater = ?"
    elif field == "judge":
        moved = (
            "SELECT v.id || ' ' || prompt_version FROM verdict_rows v JOIN judge_rows j ON j.id = judge WHERE name = ?"
        )
    else:
        moved = f"SELECT c.id FROM case_rows c JOIN config_rows g ON g.id = config WHERE {field} = ?"
    entries.keep_keys(study, entry, _MOVED[field], study.column(moved, [old]))
    _move(study, entry, field, old, new)
    with changes.noting(study, entry, _TABLES):
        _rename_in_tables(study, _one_name(field, old, new), _TABLES)


def part_again(study: Study, entry: int, field: str, old: str, new: str) -> None:
    """Undo a join. What has come in since stays under the new name."""
    _refuse_open_app(study, field, new)
    _move(study, entry, field, new, old)
    changes.put_back(study, changes.changes_of(study, entry))
    changes.keep_changes(study, entry, ())
    study.execute("DELETE FROM history_keys WHERE entry = ?", [entry])


def _one_name(field: str, old: str, new: str) -> Naming:
    return lambda of, name: new if (of, name) == (field, old) else name


def _refuse_open_app(study: Study, field: str, name: str) -> None:
    """An app that is open would go on saving labels under the name with which it started."""
    if field == "rater":
        holds.release_abandoned(study)
        if study.value("SELECT 1 FROM holds WHERE seat = ? AND expires > ?", [name, time.time()]):
            raise ReviewError(f"{one_line(name)} is labelling in the app now. Change the name once they have stopped.")


def _rename_in_tables(study: Study, naming: Naming, tables: tuple[str, ...]) -> None:
    for (table, key), row in changes.snapshot(study, tables).items():
        if (new := with_names(naming, table, row)) != row:
            changes.remove(study, table, json.loads(key))
            study.insert(table, new, "IGNORE")
    study.configure(run_order=in_run_order(naming, study.settings.run_order))


def _move(study: Study, entry: int, field: str, old: str, new: str) -> None:
    """Put the rows whose keys the entry has under the other name."""
    given = {"entry": entry, "kind": _MOVED[field], "old": old, "new": new}
    if field == "rater":
        study.execute(f"UPDATE event_rows SET rater = :new WHERE rater = :old AND uuid IN {_KEYS}", given)
        return
    table, column = ("judge_rows", "name") if field == "judge" else ("config_rows", field)
    same = ("name", "prompt_version") if field == "judge" else ("model", "harness", "run")
    find = f"SELECT id FROM {table} WHERE {' AND '.join(f'{name} = :{name}' for name in same)}"
    for row in map(dict, study.execute(f"SELECT * FROM {table} WHERE {column} = ? ORDER BY id", [old]).fetchall()):
        other = row | {"id": None, column: new}
        study.insert(table, other, "IGNORE")
        if field == "judge":
            sql = f"UPDATE verdict_rows SET judge = :to WHERE judge = :id AND id || ' ' || :prompt_version IN {_KEYS}"
        else:
            sql = f"UPDATE case_rows SET config = :to WHERE config = :id AND id IN {_KEYS}"
        study.execute(sql, given | row | {"to": study.value(find, other)})


def _clash(study: Study, field: str, old: str, new: str) -> str | None:
    """An example of something that both have, and that one thing could not have twice."""
    names = {"old": old, "new": new}
    if field == "rater":
        both = """SELECT case_id FROM events WHERE seat = :old INTERSECT SELECT case_id FROM events WHERE seat = :new"""
        if case_id := study.value(both, names):
            return f"both have worked on case {case_name(case_id)}"
        drawn = "SELECT case_id FROM plan_raters WHERE rater IN (:old, :new) GROUP BY 1 HAVING count(*) > 1"
        if case_id := study.value(drawn, names):
            return f"the audit gives case {case_name(case_id)} to both"
        return "only one of them is excluded" if len({old, new} & set(raters.excluded(study))) == 1 else None
    if field == "judge":
        pairs = """judge_rows a JOIN judge_rows b ON b.prompt_version = a.prompt_version AND a.name = :old
            AND b.name = :new"""
        if case_id := study.value(
            f"""SELECT v.id FROM {pairs} CROSS JOIN verdict_rows v ON v.judge = a.id
            CROSS JOIN verdict_rows w ON w.id = v.id AND w.judge = b.id
            WHERE v.born = w.born OR ({stands("v")} AND {stands("w")}) LIMIT 1""",
            names,
        ):
            return f"both have a verdict on case {case_name(case_id)}"
        seats = f"SELECT 1 FROM {pairs} WHERE a.shown AND b.shown AND a.on_council != b.on_council"
        return "only one of them is on the council" if study.value(seats, names) else None
    if key := twice_answered(study, field, names):
        return f"both have a response to prompt '{one_line(key.prompt_id, 100)}' in trial {key.trial_idx}"
    ours, theirs = (catalog.models(study).get(name, {}) if field == "model" else {} for name in (old, new))
    for name in sorted(ours.keys() & theirs.keys()):
        if ours[name] != theirs[name]:
            return one_line(f"its {name} is '{ours[name]}' and the other's is '{theirs[name]}'", 200)
    return None


def twice_answered(study: Study, field: str, names: dict[str, str]) -> Key | None:
    """A trial that would have two responses if the names `old` and `new` were one."""
    rows = study.tuples(
        f"""SELECT (SELECT prompt_id FROM prompt_rows WHERE id = prompt), model, harness, trial_idx, run
        FROM case_rows c JOIN config_rows g ON g.id = config WHERE {field} IN (:old, :new) AND {stands("c")}
        GROUP BY prompt, harness, trial_idx, {"run" if field == "model" else "model"}
        HAVING min(c.id) != max(c.id) LIMIT 1""",
        names,
    ).fetchall()
    return Key(*rows[0]) if rows else None
