"""The list of a study's entries, and what an undo or an amendment does."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from biosec_review.output.model import AppAction, Block, Section, tabulate
from biosec_review.study.history import HistoryChange, HistoryEntry


def history_blocks(entries: Sequence[HistoryEntry]) -> list[Block]:
    """The table's rows are keyed by the entries' ids."""
    if not entries:
        return ["The history is empty, because nothing has been imported yet."]
    return [tabulate("history", entries, _cells, key=lambda entry: entry.id, action=_undoing)]


def _undoing(entry: HistoryEntry) -> AppAction:
    """The way to bring an entry back is to undo its undo."""
    return AppAction("preview_change", (entry.undone_by or entry.id,))


def _cells(entry: HistoryEntry) -> dict[str, str]:
    undone = f"Undone by entry {entry.undone_by}: " if entry.undone_by else "Undone: " if entry.undone else ""
    return {
        "Entry": str(entry.id),
        "When": f"{datetime.fromisoformat(entry.at).astimezone():%Y-%m-%d %H:%M}",
        "What was done": undone + entry.summary,
    }


def undo_blocks(change: HistoryChange, *, done: bool) -> Iterator[Block]:
    """Unless it is `done`, this is a preview."""
    way = "brought back" if change.brings_back else "taken back"
    yield f"This {'is now' if done else 'would be'} {way}: {change.summary}"
    yield from _consequences(change)


def amendment_blocks(changes: Sequence[HistoryChange], *, done: bool) -> Iterator[Block]:
    for change in changes:
        yield f"{f'Entry {change.entry}' if done else 'The history would say'}: {change.summary}"
        yield from _consequences(change)


def _consequences(change: HistoryChange) -> Iterator[Block]:
    yield " ".join(change.effects)
    yield Section("What depends on it", change.dependents)
