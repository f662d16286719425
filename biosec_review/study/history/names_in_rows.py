"""Where the small tables of a study hold the name of a model, run, judge or rater."""

import json
from collections.abc import Callable

from biosec_review.study.records.journal.changes import TableRow

Naming = Callable[[str, str], str]
"""From a field, such as `rater`, and a name, to the name that is to take its place."""

NAMED_IN = {
    "plan_raters": ("rater", "rater"),
    "packets": ("rater", "rater"),
    "holds": ("seat", "rater"),
    "practice": ("rater", "rater"),
    "excluded_raters": ("rater", "rater"),
    "places": ("rater", "rater"),
    "note_drafts": ("rater", "rater"),
    "runs": ("name", "run"),
}
"""For each table, its column and that column's field. `plans` and `revisions` hold names too."""
_REVISED = {"model": "model", "judge": "judge", "exclusion": "rater"}


def with_names(naming: Naming, table: str, row: TableRow) -> TableRow:
    """A row, or the part of one that is given, under other names."""
    if table == "plans" and "settings" in row:
        return row | {"settings": _plan_settings(naming, row["settings"])}
    if table == "revisions" and row["kind"] in _REVISED:
        return row | {"name": naming(_REVISED[row["kind"]], row["name"])}
    if table == "revisions" and row["kind"] == "verdict":
        judge, _, version = row["part"].rpartition("@")
        return row | {"part": f"{naming('judge', judge)}@{version}"}
    column, field = NAMED_IN.get(table, ("", ""))
    return row | {column: naming(field, row[column])} if column in row else row


def in_run_order(naming: Naming, setting: str) -> str:
    return json.dumps(list(dict.fromkeys(naming("run", run) for run in json.loads(setting))))


def _plan_settings(naming: Naming, stored: str) -> str:
    """A plan that names no runs is for the unnamed one."""
    before = json.loads(stored)
    settings = dict(before)
    for key, field, unstated in (("raters", "rater", []), ("models", "model", []), ("runs", "run", [""])):
        names = before.get(key) or unstated
        if (new := list(dict.fromkeys(naming(field, name) for name in names))) != names:
            settings[key] = new
            if new == unstated:
                del settings[key]
    return stored if settings == before else json.dumps(settings)
