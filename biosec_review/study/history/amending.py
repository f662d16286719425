"""Amendments: renaming, moving a prompt to another tier, dropping and restoring."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from difflib import get_close_matches

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import TIER_ROLES
from biosec_review.study.history import renaming
from biosec_review.study.history.effects import HistoryChange, Holdings, changing, follow_history, names_in
from biosec_review.study.history.listing import named, summary
from biosec_review.study.intake.publish import Progress, sweep
from biosec_review.study.records import catalog
from biosec_review.study.records.journal import entries
from biosec_review.study.records.journal.amendments import (
    DROPPABLE,
    RENAMABLE,
    Amendment,
    amended,
    standing_amendments,
)
from biosec_review.study.records.journal.entries import Operation, StoredEntry
from biosec_review.study.records.spellings import as_known
from biosec_review.study.storage.connections import connect_to
from biosec_review.study.storage.database import Study
from biosec_review.text import listing, one_line

_FIELDS = {"rename": RENAMABLE, "set_tier": ("prompt",), "drop": DROPPABLE, "restore": DROPPABLE}


def amend(study: Study, amendments: Sequence[Amendment], progress: Progress = lambda *_: None) -> list[HistoryChange]:
    """Make all of these amendments, each as an entry, or raise `ReviewError` and make none."""
    with changing(study, keep=True, progress=progress):
        return [_amend(study, amendment) for amendment in amendments]


def preview_amend(
    study: Study, amendments: Sequence[Amendment], progress: Progress = lambda *_: None
) -> list[HistoryChange]:
    """What `amend` would give or raise. The study must be open for writing, and stays as it is."""
    with changing(study, keep=False, progress=progress):
        return [_amend(study, amendment) for amendment in amendments]


def _amend(study: Study, amendment: Amendment) -> HistoryChange:
    amendment, before = checked(study, amendment), Holdings(study)
    entry = entries.entry_of(study, Operation("amend"))
    study.execute("UPDATE history SET undone = 1 WHERE id = ?", [entry])
    entries.describe(study, entry, **asdict(amendment))
    put_in_force(study, entry)
    return HistoryChange(entry, summary(entries.stored_entry(study, entry)), False, *before.since())


def checked(study: Study, amendment: Amendment) -> Amendment:
    """With its names as the study spells them. Raises `ReviewError` if it does not fit the study."""
    action, field, now = amendment.action, amendment.field, amended(study)
    if field not in _FIELDS[action]:
        choices = ", ".join(_FIELDS[action][:-1]) + f" or {_FIELDS[action][-1]}"
        raise ReviewError(f"the field to {action} must be {choices}, and not '{one_line(field, 60)}'.")
    shown, dropped, former = names_in(study, field), now.dropped.get(field, set()), now.former.get(field, {})
    name = as_known(field, amendment.name.strip(), [*shown, *dropped, *former])
    if name in former:
        raise ReviewError(f"{named(field, name)} is now called '{one_line(former[name])}'. Use that name.")
    if name in dropped and action != "restore":
        advice = " already." if action == "drop" else ". Restore it first."
        raise ReviewError(f"{named(field, name)} is dropped{advice}")
    if name not in dropped and action == "restore":
        raise ReviewError(f"{named(field, name)} is not dropped. {_choices('The dropped ones are', name, dropped)}")
    if name not in shown and name not in dropped:
        raise ReviewError(f"the study has no {field} '{one_line(name, 100)}'. {_choices('It has', name, shown)}")
    to = None
    if action == "rename":
        to = _new_name(field, name, amendment.to or "", [each for each in (*shown, *dropped) if each != name])
    elif action == "set_tier":
        to = _new_tier(study, name, amendment.to or "")
    return replace(amendment, name=name, to=to, reason=(amendment.reason or "").strip() or None)


def _choices(start: str, name: str, known: Sequence[str] | set[str]) -> str:
    """The nearest names come first."""
    names = dict.fromkeys([*get_close_matches(name, known), *sorted(known)])
    return f"{start} {listing([f'{one_line(each, 60)!r}' for each in names], 6)}." if names else "There is none."


def _new_name(field: str, old: str, new: str, others: list[str]) -> str:
    if not new.strip() or one_line(new) != new:
        raise ReviewError("a name must be printable and not blank.")
    if new.strip() == old:
        raise ReviewError(f"{named(field, old)} has that name already.")
    return as_known(field, new.strip(), others)


def _new_tier(study: Study, prompt_id: str, tier: str) -> str:
    """A slip must not make a tier of one prompt, which would have no role and so be left out of J."""
    known = catalog.tier_names(study)
    tier = as_known("tier", tier.strip(), known)
    if tier not in known and tier not in TIER_ROLES:
        raise ReviewError(f"the study has no tier '{one_line(tier, 100)}'. {_choices('It has', tier, known)}")
    if tier == _tier_of(study, prompt_id):
        raise ReviewError(f"{named('prompt', prompt_id)} is in {named('tier', tier)} already.")
    return tier


def _tier_of(study: Study, prompt_id: str) -> str | None:
    tier: str | None = study.value("SELECT tier FROM prompts WHERE prompt_id = ?", [prompt_id])
    return tier


def put_in_force(study: Study, entry: int, *, joins: bool = False) -> None:
    """Carry out the amendment of an entry that does not stand. With `joins`, it was a join in another copy."""
    amendment = Amendment.of(entries.stored_entry(study, entry))
    field, old, new = amendment.field, amendment.name, amendment.to or ""
    if amendment.action == "set_tier":
        entries.describe(study, entry, was=_tier_of(study, old))
    elif amendment.action == "rename" and old != new:
        now = amended(study)
        if now.present(field, new) not in (old, new):
            raise ReviewError(
                f"'{one_line(new, 100)}' is a former name of {named(field, now.present(field, new))}, and files that "
                f"use it still mean that {field}. Choose another name, or undo that rename first."
            )
        if new in now.dropped.get(field, ()):
            raise ReviewError(f"{named(field, new)} is dropped. Restore it first, or choose another name.")
        joins = joins or renaming.is_in_use(study, field, new)
        entries.describe(study, entry, joins=joins, was_shown=new in names_in(study, field))
        if joins:
            renaming.join(study, entry, field, old, new)
        else:
            renaming.rename(study, field, old, new)
    study.execute("UPDATE history SET undone = 0 WHERE id = ?", [entry])
    follow_history(study, every_council=joins and field == "judge")


def lift(study: Study, entry: StoredEntry) -> None:
    """The reverse of `put_in_force`."""
    amendment, joins = Amendment.of(entry), entry.details.get("joins", False)
    field, old, new = amendment.field, amendment.name, amendment.to or ""
    study.execute("UPDATE history SET undone = 1 WHERE id = ?", [entry.id])
    if joins:
        renaming.part_again(study, entry.id, field, old, new)
    elif amendment.action == "rename" and old != new:
        renaming.rename(study, field, new, old)
    follow_history(study, every_council=joins and field == "judge")


@contextmanager
def without_prompt_amendments(study: Study) -> Iterator[Study]:
    """A private copy of the study, in which no prompt was ever moved or dropped."""
    with Study(connect_to(""), study.path, draft=True) as copy:
        study.connection.backup(copy.connection)
        sweep(copy)
        with copy.writing():
            lifted = [(entry.id,) for entry in standing_amendments(copy) if entry.details["field"] == "prompt"]
            copy.connection.executemany("UPDATE history SET undone = 1 WHERE id = ?", lifted)
            follow_history(copy)
        yield copy
