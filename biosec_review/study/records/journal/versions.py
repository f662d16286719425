"""Which version of each prompt, response and verdict the study shows, and which label events.

The rule is one. A row is shown if it is the latest version whose entry stands, and what it hangs on is shown and not
dropped. Every other version stays in its table as a row that has died, with its text. So to undo or to drop is only to
change an entry, and to `settle` the rows.
"""

import json
from collections.abc import Iterable

from biosec_review.study.records.journal.amendments import Amended
from biosec_review.study.storage.database import Study

ASIDE = 1 << 62
"""Added to the `born` of a label event that is set aside. No batch is ever so high, so no view shows the event."""
KEYS = {"prompt_rows": ("id",), "case_rows": ("id",), "verdict_rows": ("id", "judge")}
IMPORTED_TIER = "CASE WHEN moved_from IS NULL THEN tier ELSE nullif(moved_from, '') END"
"""SQL for the tier that a prompt's file gave it."""

_LISTED = "(SELECT value FROM json_each(:listed))"


def origin(row: str) -> str:
    """SQL for the batch that gave a row its values."""
    return f"coalesce({row}.origin, {row}.born)"


IS_REPEATED = f"""EXISTS (
    SELECT 1 FROM case_rows n WHERE n.id = r.id AND n.born > r.born AND n.born <= (SELECT batch FROM study)
    AND {origin("n")} = {origin("r")})"""
"""SQL for whether case row `r` was written again with the same values, and other derived columns."""


def stands(row: str) -> str:
    return f"{origin(row)} NOT IN undone_batches"


def later_version(table: str) -> str:
    """SQL to follow `FROM`: the versions `n` that stand and are later than row `r`."""
    same = " AND ".join(f"n.{name} = r.{name}" for name in KEYS[table])
    return f"{table} n WHERE {same} AND ({origin('n')}, n.born) > ({origin('r')}, r.born) AND {stands('n')}"


def columns_of(study: Study, table: str) -> list[str]:
    return study.column("SELECT name FROM pragma_table_info(?)", [table])


def settle(study: Study, now: Amended) -> set[int]:
    """Show what the rule says, as a new batch. Gives the cases whose derived columns must be worked out again."""
    study.execute("UPDATE study SET batch = batch + 1")
    _hand_prompts_on(study)
    prompts = _show(study, "prompt_rows", f"r.prompt_id NOT IN {_LISTED}", now.dropped["prompt"])
    move_tiers(study, now)
    configs = study.tuples("SELECT id, model, run FROM config_rows").fetchall()
    dropped = [n for n, model, run in configs if model in now.dropped["model"] or run in now.dropped["run"]]
    cases = _show(study, "case_rows", f"r.prompt IN (SELECT id FROM prompts) AND r.config NOT IN {_LISTED}", dropped)
    cases |= _show(study, "verdict_rows", "r.id IN (SELECT id FROM case_rows WHERE died IS NULL)")
    cases.update(study.column(f"SELECT id FROM cases WHERE prompt IN {_LISTED}", {"listed": json.dumps([*prompts])}))
    _show_events(study)
    study.execute("UPDATE config_rows SET shown = id IN (SELECT config FROM cases)")
    show_judges(study)
    return cases


def show_judges(study: Study) -> None:
    study.execute("UPDATE judge_rows SET shown = id IN (SELECT judge FROM verdicts)")


def bring_back_verdicts(study: Study, cases: str) -> set[int]:
    """Show the verdicts that went aside with the responses of this query, now that those are back. Gives their ids."""
    return _show(study, "verdict_rows", "true", among=f"r.id IN ({cases})")


def _show(study: Study, table: str, is_wanted: str, listed: Iterable[int | str] = (), among: str = "true") -> set[int]:
    """Gives the ids of the rows that came or went."""
    given = {"listed": json.dumps([*listed])}
    may_show, is_latest = f"({stands('r')} AND {is_wanted})", f"NOT EXISTS (SELECT 1 FROM {later_version(table)})"
    hide = f"UPDATE {table} AS r SET died = (SELECT batch FROM study) WHERE died IS NULL"
    gone = study.column(f"{hide} AND {among} AND NOT {may_show} RETURNING id", given)
    back = study.column(
        f"""UPDATE {table} AS r SET died = NULL
        WHERE died IS NOT NULL AND {among} AND {may_show} AND {is_latest} RETURNING id""",
        given,
    )
    study.execute(f"{hide} AND id IN {_LISTED} AND NOT {is_latest}", {"listed": json.dumps(back)})
    return {*gone, *back}


def _hand_prompts_on(study: Study) -> None:
    """A prompt passes from an entry that is taken back to the first that still has a response to it.

    That import may well have had the prompt too, and it went unrecorded only because it was no news.
    """
    lost = study.column(f"SELECT id FROM prompt_rows r GROUP BY id HAVING NOT max({stands('r')})")
    if not lost:
        return
    columns = ", ".join(name for name in columns_of(study, "prompt_rows") if name not in ("born", "died", "origin"))
    heirs = study.tuples(
        f"SELECT min({origin('r')}), prompt FROM case_rows r WHERE prompt IN {_LISTED} AND {stands('r')} GROUP BY 2",
        {"listed": json.dumps(lost)},
    )
    study.connection.executemany(
        f"""INSERT INTO prompt_rows (born, origin, {columns})
        SELECT (SELECT batch FROM study), ?, {columns} FROM prompt_rows WHERE id = ?
        ORDER BY died IS NULL DESC, died DESC LIMIT 1""",
        heirs.fetchall(),
    )


def move_tiers(study: Study, now: Amended) -> None:
    """Give every version of a moved prompt its new tier, and keep the imported one beside it."""
    study.execute(f"UPDATE prompt_rows SET tier = {IMPORTED_TIER}, moved_from = NULL WHERE moved_from IS NOT NULL")
    study.connection.executemany(
        "UPDATE prompt_rows SET moved_from = coalesce(tier, ''), tier = ?2 WHERE prompt_id = ?1", now.tiers.items()
    )


def _show_events(study: Study) -> None:
    """An event that several entries have brought counts while any of them stands."""
    counts = f"""(born % {ASIDE} NOT IN undone_batches OR uuid IN (
        SELECT key FROM history h CROSS JOIN history_keys k ON k.entry = h.id AND k.kind = 'event' WHERE NOT undone))"""
    study.execute(f"UPDATE event_rows SET born = born + {ASIDE} WHERE born < {ASIDE} AND NOT {counts}")
    study.execute(f"UPDATE event_rows SET born = born - {ASIDE} WHERE born >= {ASIDE} AND {counts}")


def bring_back_events(study: Study, uuids: Iterable[str]) -> int:
    """Those of these events that are set aside count again, as part of the latest batch. Gives their number."""
    chosen, given = f"uuid IN {_LISTED} AND born >= {ASIDE}", {"listed": json.dumps([*uuids])}
    study.execute(
        f"""INSERT OR IGNORE INTO history_keys
        SELECT entry, 'event', uuid FROM event_rows CROSS JOIN history_batches ON batch = born - {ASIDE}
        WHERE {chosen}""",
        given,
    )
    return study.execute(f"UPDATE event_rows SET born = (SELECT batch FROM study) WHERE {chosen}", given).rowcount
