"""Every value that models, tiers and judges were given. Their tables hold the last of each that stands."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from biosec_review.prompts.codebook import TIER_ROLES
from biosec_review.study.records.journal.amendments import Amended
from biosec_review.study.records.journal.versions import origin
from biosec_review.study.storage.database import Study


class CatalogValue(NamedTuple):
    """A model's attribute, a tier's role or a judge's seat. A model with no `part` is only said to be there."""

    kind: str
    name: str
    part: str = ""
    """The attribute, or the judge's prompt version."""
    value: object = None


def keep_values(study: Study, batch: int, values: Iterable[CatalogValue], now: Amended) -> None:
    """A value is kept under the first name of what it is about, so that it follows a rename and the undoing of one."""
    rows = [
        (batch, kind, name if kind == "tier" else now.names(kind, name)[0], part, value)
        for kind, name, part, value in values
    ]
    study.connection.executemany("INSERT INTO catalog_values VALUES (NULL, ?, ?, ?, ?, ?)", rows)


def rebuild_catalog(study: Study, now: Amended) -> bool:
    """Call it once the rows are settled. Says whether a judge has joined or left the council."""
    _hand_roles_on(study)
    models: dict[str, dict[str, object]] = {model: {} for model in study.column("SELECT model FROM configs")}
    roles, seats = {}, {}
    standing = "SELECT kind, name, part, value FROM catalog_values WHERE batch NOT IN undone_batches ORDER BY seq"
    for kind, name, part, value in study.tuples(standing).fetchall():
        if kind == "tier":
            roles[name] = value
        elif kind == "judge":
            seats[now.present(kind, name), part] = value
        elif (model := now.present(kind, name)) not in now.dropped["model"]:
            models.setdefault(model, {}).update({part: value} if part else {})
    many = study.connection.executemany
    study.execute("DELETE FROM models")
    many("INSERT INTO models VALUES (?, ?)", [(name, json.dumps(own, sort_keys=True)) for name, own in models.items()])
    study.execute("DELETE FROM tiers")
    many("INSERT INTO tiers VALUES (?, ?)", roles.items())
    place_built_in_tiers(study)
    reseat = "UPDATE judge_rows SET on_council = ?3 WHERE name = ?1 AND prompt_version = ?2 AND on_council != ?3"
    return many(reseat, [(*judge, seat) for judge, seat in seats.items()]).rowcount > 0


def place_built_in_tiers(study: Study) -> None:
    used = study.column("SELECT DISTINCT tier FROM prompts")
    rows = [(tier, TIER_ROLES[tier]) for tier in used if tier in TIER_ROLES]
    study.connection.executemany("INSERT OR IGNORE INTO tiers VALUES (?, ?)", rows)


def _hand_roles_on(study: Study) -> None:
    """A role that came with its tier's prompts passes on to the entry that now has prompts in that tier."""
    study.execute(
        f"""INSERT INTO catalog_values (batch, kind, name, part, value)
        SELECT min({origin("p")}), 'tier', t.name, '', t.role FROM tiers t CROSS JOIN prompts p ON p.tier = t.name
        WHERE t.name NOT IN (SELECT name FROM catalog_values WHERE kind = 'tier' AND batch NOT IN undone_batches)
        AND t.name IN (SELECT v.name FROM catalog_values v CROSS JOIN prompt_rows r
            WHERE v.kind = 'tier' AND r.tier = v.name AND {origin("r")} = v.batch)
        GROUP BY t.name"""
    )
