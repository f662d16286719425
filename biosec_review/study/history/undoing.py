"""Taking an entry back, and bringing it back. Both are one step: the entry is turned, and the study follows."""

import time
from functools import partial
from hashlib import sha256
from typing import NoReturn

from biosec_review.errors import ReviewError
from biosec_review.study.history import amending, renaming
from biosec_review.study.history.effects import HistoryChange, Holdings, changing, follow_history
from biosec_review.study.history.listing import is_only_listed, list_history, summary
from biosec_review.study.history.names_in_rows import with_names
from biosec_review.study.history.settings import turn_settings
from biosec_review.study.intake.publish import Progress
from biosec_review.study.intake.records import PROMPT_FIELDS
from biosec_review.study.intake.staging import CASE_FIELDS, VERDICT_COLUMNS
from biosec_review.study.records import raters
from biosec_review.study.records.codebook_terms import understood
from biosec_review.study.records.journal import changes, entries
from biosec_review.study.records.journal.amendments import Amendment, amended, standing_amendments
from biosec_review.study.records.journal.entries import Operation, StoredEntry
from biosec_review.study.records.journal.versions import later_version, origin
from biosec_review.study.storage.database import Study
from biosec_review.study.work import codebooks
from biosec_review.text import count

_OWN = "(SELECT batch FROM history_batches WHERE entry = :entry)"
_VALUES = {
    "prompt_rows": ("prompts", (*PROMPT_FIELDS, "attributes", "text_hash")),
    "case_rows": ("responses", tuple(name for name in CASE_FIELDS if name != "text_id")),
    "verdict_rows": ("verdicts", VERDICT_COLUMNS),
}


def undo(study: Study, entry: int, progress: Progress = lambda *_: None) -> HistoryChange:
    """Take an entry back, as a new entry. To undo an undo brings back what that took. Raises `ReviewError`."""
    with changing(study, keep=True, progress=progress):
        return _undo(study, entry)


def preview_undo(study: Study, entry: int, progress: Progress = lambda *_: None) -> HistoryChange:
    """What `undo` would give or raise. The study must be open for writing, and stays as it is."""
    with changing(study, keep=False, progress=progress):
        return _undo(study, entry)


def _undo(study: Study, number: int) -> HistoryChange:
    entry, before = _entry_to_turn(study, number), Holdings(study)
    replaced = _replaced(entry)
    turn(study, entry, round(time.time() * 1000))
    own = entries.entry_of(study, Operation("undo"))
    entries.describe(study, own, of=entry.id, takes_back=not entry.undone)
    effects, dependents = before.since()
    return HistoryChange(own, summary(entry), entry.undone, [*effects, *replaced], dependents)


def _entry_to_turn(study: Study, number: int) -> StoredEntry:
    listed = {entry.id: entry for entry in list_history(study)}
    if number not in listed:
        known = f"Its entries go from 1 to {max(listed)}." if listed else "It is empty."
        raise ReviewError(f"the history has no entry {number}. {known}")
    entry = entries.stored_entry(study, number)
    if entry.kind == "upgrade":
        raise ReviewError(f"entry {number} cannot be undone: it stands for all that came before the history was kept.")
    if is_only_listed(entry):
        raise ReviewError(
            f"entry {number} was done in another copy, and came here with the rest of that copy. To take it all "
            f"back, undo entry {entry.via}."
        )
    if entry.undone:
        advice = f" To bring it back, undo entry {by}." if (by := listed[number].undone_by) else ""
        raise ReviewError(f"entry {number} is undone already.{advice}")
    return entries.stored_entry(study, entry.details["of"]) if entry.kind == "undo" else entry


def turn(study: Study, entry: StoredEntry, at: int) -> None:
    """Take back an entry that stands, or bring back one that does not."""
    if entry.kind == "amend":
        _turn_amendment(study, entry)
    else:
        _turn_rows(study, entry)
    study.execute("UPDATE history SET turned = ? WHERE id = ?", [at, entry.id])
    study.execute(
        """UPDATE history SET undone = json_extract(details, '$.takes_back') = ?
        WHERE kind = 'undo' AND json_extract(details, '$.of') = ?""",
        [entry.undone, entry.id],
    )


def _refuse(study: Study, entry: StoredEntry, other: int, cause: str) -> NoReturn:
    raise ReviewError(
        f"entry {entry.id} cannot be {'brought' if entry.undone else 'taken'} back, because entry {other} {cause}. "
        f"Undo entry {other} first. Its summary is: {summary(entries.stored_entry(study, other))}"
    )


def _turn_amendment(study: Study, entry: StoredEntry) -> None:
    def subjects(amendment: Amendment) -> set[tuple[str, str | None]]:
        if amendment.action == "set_tier":
            return {("tier of", amendment.name)}
        return {(amendment.field, name) for name in (amendment.name, amendment.to) if name is not None}

    own = Amendment.of(entry)
    for later in reversed(standing_amendments(study)):
        if later.id > entry.id and subjects(own) & subjects(Amendment.of(later)):
            _refuse(study, entry, later.id, f"amended the same {own.field} again")
    if not entry.undone:
        amending.lift(study, entry)
        return
    if not entry.via:  # the rows that another copy's amendment is about may be yet to come
        amending.checked(study, own)
    amending.put_in_force(study, entry.id)


def _turn_rows(study: Study, entry: StoredEntry) -> None:
    if entry.undone:
        _turn_merged_amendments(study, entry)
    _refuse_if_changed_again(study, entry)
    study.execute("UPDATE history SET undone = NOT undone WHERE id = ?", [entry.id])
    _put_back_arrangements(study, entry)
    follow_history(study)
    turn_settings(study, entry)
    if "revisions" not in {change.table for change in changes.changes_of(study, entry.id)}:  # as a copy's are
        _revise(study, entry)
    if entry.undone:
        _refuse_misfits(study, entry)
    else:
        _turn_merged_amendments(study, entry)


def _turn_merged_amendments(study: Study, merge: StoredEntry) -> None:
    """Those that a merge made or lifted go with it. Each gets its earlier time back, so that a new merge takes it."""
    flipped = merge.details.get("flipped", [])
    for number, undone, before, after in flipped if merge.undone else reversed(flipped):
        amendment = entries.stored_entry(study, number)
        if (amendment.undone != undone) == merge.undone:
            turn(study, amendment, after if merge.undone else before)


def _refuse_if_changed_again(study: Study, entry: StoredEntry) -> None:
    """A later version has taken in the values of the one before it, so the two cannot be told apart."""
    blockers = []
    for table, (noun, columns) in _VALUES.items():
        differs = " OR ".join(f"n.{name} IS NOT r.{name}" for name in columns)
        batch = study.value(
            f"""SELECT max((SELECT max({origin("n")}) FROM {later_version(table)}
                AND {origin("n")} NOT IN {_OWN} AND ({differs})))
            FROM {table} r WHERE died IS NOT NULL AND {origin("r")} IN {_OWN}""",
            {"entry": entry.id},
        )
        blockers.append((batch or 0, noun))
    batch = study.value(
        f"""SELECT max(n.batch) FROM catalog_values r JOIN catalog_values n USING (kind, name, part)
        WHERE r.batch IN {_OWN} AND n.seq > r.seq AND n.value IS NOT r.value AND n.batch NOT IN undone_batches
        AND n.batch IN (SELECT batch FROM history_batches WHERE entry != :entry)""",
        {"entry": entry.id},
    )
    batch, noun = max([*blockers, (batch or 0, "models, tiers or judges")])
    if other := study.value("SELECT entry FROM history_batches WHERE batch = ?", [batch]):
        _refuse(study, entry, other, f"has since changed the same {noun}")


def _put_back_arrangements(study: Study, entry: StoredEntry) -> None:
    """The audit, packets and exclusions. What is put back is noted in turn, for the way back."""
    found = changes.rewritten(changes.changes_of(study, entry.id), partial(with_names, amended(study).present))
    tables = {change.table for change in found}
    if not tables:
        return
    _refuse_if_drawn_again(study, entry, found)
    with changes.noting(study, entry.id, tables | {"holds", "plan_raters"}):
        changes.put_back(study, found)
        study.execute("DELETE FROM plan_raters WHERE case_id NOT IN (SELECT case_id FROM plan_cases)")
        study.execute(
            "DELETE FROM holds WHERE expires IS NULL AND owner NOT IN (SELECT id FROM packets WHERE state = 'out')"
        )
        if "excluded_raters" in tables or (entry.undone and "plans" in tables):
            raters.deal_again(study)
    entries.describe(study, entry.id, extends=_audit_digest(study))


def _refuse_if_drawn_again(study: Study, entry: StoredEntry, found: list[changes.RowChange]) -> None:
    """Each draw is weighed by those before it, so they come and go only at the end of the audit."""
    draws = [each.key["id"] for each in found if each.table == "plans" and None in (each.was, each.became)]
    last = study.value("SELECT coalesce(max(id), 0) FROM plans")
    if not draws or (entry.details.get("extends") == _audit_digest(study) if entry.undone else last == max(draws)):
        return
    other = study.value(
        """SELECT entry FROM history_changes JOIN history h ON h.id = entry
        WHERE name = 'plans' AND was IS NULL AND NOT undone AND json_extract(key, '$.id') = ?""",
        [last],
    )
    if other and (last >= min(draws) or other > entry.id):
        _refuse(study, entry, other, "has drawn audit cases since")
    raise ReviewError(
        f"entry {entry.id} cannot be brought back, because the draw that it extends is undone. Bring that back first."
    )


def _audit_digest(study: Study) -> str:
    return sha256(str(study.column("SELECT case_id FROM plan_cases ORDER BY position")).encode()).hexdigest()


def _revise(study: Study, entry: StoredEntry) -> None:
    """The values that an undo gives are the latest, should a copy that lacks it be merged."""
    own = f"r WHERE {origin('r')} IN {_OWN}"
    study.execute(
        f"""INSERT INTO revised SELECT kind, name, part FROM revisions
        WHERE kind = 'response' AND name IN (SELECT id FROM case_rows {own})
        OR kind = 'verdict' AND name IN (SELECT id FROM verdict_rows {own})
        OR kind = 'prompt' AND name IN (SELECT prompt_id FROM prompt_rows {own})
        OR (kind, name, part) IN (SELECT kind, name, part FROM catalog_values WHERE batch IN {_OWN})""",
        {"entry": entry.id},
    )


def _refuse_misfits(study: Study, entry: StoredEntry) -> None:
    """What comes back must fit the joins and the codebook that the study has now."""
    now = amended(study)
    for later in standing_amendments(study):
        field = later.details["field"]
        if later.details.get("joins") and field in ("model", "run"):
            name = now.present(field, later.details["to"])
            if renaming.twice_answered(study, field, {"old": name, "new": name}):
                _refuse(study, entry, later.id, "has given the same name to other responses to its prompts")
    if study.codebook.version:
        used = {*codebooks.used_by_labels(study), *codebooks.used_by_verdicts(study)}
        if unknown := used - understood(study.codebook):
            raise ReviewError(
                f"entry {entry.id} cannot be brought back, because it uses {min(unknown, key=str)}, which the codebook "
                "no longer has. Put that back in the codebook first."
            )


def _replaced(entry: StoredEntry) -> list[str]:
    """A sentence on the rows that an entry changed, as opposed to those that it added."""
    changed = [count(n, noun) for noun, n in entry.details.get("changed", {}).items()]
    state = "as the entry left them" if entry.undone else "as they were before the entry"
    return [f"Put back {state}: {', '.join(changed)}."] if changed else []
