"""The history as people read it: a sentence for each entry."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from biosec_review.study.records.journal import entries
from biosec_review.study.records.journal.amendments import Amendment
from biosec_review.study.records.journal.entries import StoredEntry
from biosec_review.study.storage.database import Study
from biosec_review.text import count, listing, one_line

_VERBS = {"import": "Imported", "merge": "Merged", "judge": "Judged with", "collect": "Collected from"}


@dataclass(frozen=True)
class HistoryEntry:
    id: int
    at: str
    """The time, in ISO 8601 and UTC."""
    kind: str
    """`import`, `merge`, `judge`, `collect`, `plan`, `amend`, `undo` or `upgrade`."""
    summary: str
    undone: bool
    undone_by: int | None
    """The entry to undo in order to bring this one back."""
    can_undo: bool
    amendment: Amendment | None
    own_summary: str
    """The summary without its remark on the merge that brought the entry, for readers who lack the study."""


def list_history(study: Study) -> list[HistoryEntry]:
    """Oldest first."""
    found = {entry.id: entry for entry in entries.stored(study)}
    last_undo = {entry.details["of"]: entry.id for entry in found.values() if entry.kind == "undo"}

    def listed(entry: StoredEntry) -> HistoryEntry:
        undone, original = entry.undone, entry.details.get("of", entry.id)
        if entry.via and (is_only_listed(entry) or original not in last_undo):
            undone, original = undone or found[entry.via].undone, entry.via
        came = f" It came from another copy with entry {entry.via}." if entry.via else ""
        return HistoryEntry(
            entry.id,
            entry.at,
            entry.kind,
            summary(entry) + came,
            undone,
            last_undo.get(original) if undone else None,
            not (undone or entry.kind == "upgrade" or is_only_listed(entry)),
            Amendment.of(entry) if entry.kind == "amend" else None,
            summary(entry),
        )

    return [listed(entry) for entry in found.values()]


def is_only_listed(entry: StoredEntry) -> bool:
    """Whether it was done in another copy, so that its rows here belong to the merge that brought them."""
    return "summary" in entry.details


def summary(entry: StoredEntry) -> str:
    details = entry.details
    if is_only_listed(entry):
        return str(details["summary"])
    match entry.kind:
        case "upgrade":
            return f"Before its history was kept, the study held {counted(details['added']) or 'nothing'}."
        case "undo":
            return f"{'Took back' if details['takes_back'] else 'Brought back'} entry {details['of']}."
        case "plan":
            which = f" in round {details['round']} of {details['rounds']}" if (details["rounds"] or 1) > 1 else ""
            return f"Drew {count(details['cases'], 'audit case')}{which}."
        case "amend":
            reason = f"Reason: {_ended(one_line(details['reason']))}" if details["reason"] else "No reason was given."
            return f"{what_it_did(details)} {reason}"
    sources = listing([one_line(_short(source), 200) for source in details.get("sources", ())], 3) or "settings"
    parts = [f"{verb} {words}" for verb in ("added", "changed") if (words := counted(details.get(verb, {})))]
    if flipped := details.get("flipped"):
        parts.append(f"took over {count(len(flipped), 'amendment')}")
    done = f"{_VERBS[entry.kind]} {sources}{', which ' if parts else ''}{', and '.join(parts)}."
    if settings := [name.replace("_", "-") for name in details.get("settings", ())]:
        done += f" It changed the setting{'s' * (len(settings) > 1)} {listing(settings, None)}."
    return done


def _short(source: str) -> str:
    """Of a whole path, only the file and its folder."""
    return "…/" + "/".join(source.split("/")[-2:]) if source.startswith("/") and source.count("/") > 2 else source


def what_it_did(amendment: Mapping[str, Any]) -> str:
    """From the details of an amendment's entry, and without its reason."""
    field, subject, to = amendment["field"], named(amendment["field"], amendment["name"]), amendment["to"]
    match amendment["action"]:
        case "rename" if amendment.get("was_shown"):
            return f"Joined {subject} to {named(field, to)}."
        case "rename":
            return f"Renamed {subject} to '{one_line(to, 100)}'."
        case "set_tier":
            before = f"from {named('tier', amendment['was'])} " if amendment.get("was") else ""
            return f"Moved {subject} {before}to {named('tier', to)}."
    return f"{'Dropped' if amendment['action'] == 'drop' else 'Restored'} {subject}."


def named(field: str, name: str) -> str:
    return f"{field} '{one_line(name, 100)}'" if name else f"the unnamed {field}"


def counted(counts: Mapping[str, int]) -> str:
    return listing([count(n, noun) for noun, n in counts.items() if n > 0], None)


def _ended(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."
