"""Rows that come into an amended study: they follow its renames, moved tiers and drops, and the summary says so."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress

from biosec_review.study.intake.records import Rows
from biosec_review.study.records import catalog, raters
from biosec_review.study.records.journal.amendments import COLUMNS, Amended
from biosec_review.study.records.spellings import is_one_slip_from
from biosec_review.study.storage.database import Study
from biosec_review.text import count, listing, one_line

_DROPPED_BY = {"prompt": "prompt_id", "model": "model", "run": "run"}


def _quoted(name: str) -> str:
    return f"'{one_line(name, 60)}'"


class AmendedRows:
    def __init__(self, study: Study, now: Amended) -> None:
        self._study, self._now = study, now
        self._renamed: dict[tuple[str, str], None] = {}
        self._left_out: Counter[tuple[str, str]] = Counter()
        self._seen: dict[str, set[str]] = {"model": set(), "rater": set(), "tier": set()}
        self.moved: set[str] = set()
        """The prompts that came with another tier than the one to which they were moved."""

    def of(self, rows: Rows) -> Rows:
        """With the present names, and without the rows of what is dropped."""
        for field, column in COLUMNS.items():
            if (former := self._now.former[field]) and _has(rows, column):
                written = rows.column(column, "")
                self._renamed |= {(field, name): None for name in sorted(former.keys() & set(written))}
                rows = replace(rows, columns={**rows.columns, column: list(map(former.get, written, written))})
        for field, column in _DROPPED_BY.items():
            if (dropped := self._now.dropped[field]) and _has(rows, column):
                written = rows.column(column, "")
                self._left_out.update((field, name) for name in written if name in dropped)
                kept = [name not in dropped for name in written]
                columns = {name: list(compress(values, kept)) for name, values in rows.columns.items()}
                rows = replace(rows, lines=list(compress(rows.lines, kept)), columns=columns)
        for field, seen in self._seen.items():
            if _has(rows, field):
                seen.update(rows.columns[field])
        return rows

    def sentences(self) -> Iterator[str]:
        for field, name in self._renamed:
            yield renamed_sentence(field, name, self._now.present(field, name))
        if self.moved:
            moves = [f"{_quoted(name)} in {_quoted(self._now.tiers[name])}" for name in sorted(self.moved)]
            yield f"The study keeps {count(len(moves), 'prompt')} where an amendment put them: {listing(moves)}."
        if self._left_out:
            dropped = listing([f"{field} {_quoted(name)}" for field, name in self._left_out])
            yield (
                f"The rows of {dropped} were left out, because an amendment dropped "
                f"{'them' if len(self._left_out) > 1 else 'it'}. To take in new rows of what is dropped, restore it "
                "and import them again."
            )

    def near_names(self) -> Iterator[dict[str, str]]:
        """The new models, raters and tiers whose name is nearly one that the study has."""
        readers = {"model": catalog.models, "rater": raters.known, "tier": catalog.tier_names}
        for field, seen in self._seen.items():
            known = sorted(readers[field](self._study)) if seen else []
            for name in sorted(filter(None, seen.difference(known))):
                if like := next((other for other in known if is_one_slip_from(name, other)), None):
                    yield {"field": field, "name": name, "like": like}


def renamed_sentence(field: str, former: str, present: str) -> str:
    written = f"{field} {_quoted(former)}" if former else f"rows with no {field}"
    return f"Read {written} as {_quoted(present)}, because an amendment renamed it."


def _has(rows: Rows, column: str) -> bool:
    """The other columns of prompts and of models are attributes, whatever they are called."""
    if rows.kind in ("prompts", "models"):
        return column in rows.columns and column in (("prompt_id", "tier") if rows.kind == "prompts" else ("model",))
    return column in rows.columns or column == "run"
