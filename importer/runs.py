"""Verdicts and labels that name no run, in a study whose responses all have one."""

import pickle
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from biosec_review.errors import ReviewError
from biosec_review.study import cases, catalog
from biosec_review.study.database import Study
from biosec_review.study.identity import Key, case_ids
from biosec_review.study.intake import Rows
from biosec_review.text import one_line

from .fields.mapping import Mapping
from .report import FileReport


def keys_of(rows: Rows) -> list[Key]:
    named = rows.column("prompt_id"), rows.column("model"), rows.column("harness", "")
    return list(map(Key, *named, rows.column("trial_idx", 0), rows.column("run", "")))


class Runless:
    """Holds such rows back, on disk, until all files are read, since a later one may bring their responses."""

    def __init__(self, study: Study, mapping: Mapping, spool: IO[bytes]) -> None:
        self._study, self._id_of = study, case_ids(study.secret)
        self._runs = dict.fromkeys(catalog.runs(study))
        has_only_named = "" not in self._runs and bool(self._runs or "run" in mapping.columns)
        self._is_wanted = has_only_named and "run" not in mapping.constants
        self._brought: set[int] = set()
        """The hashes of the keys that this import's other files have."""
        self._spool = spool
        self._held: dict[str, tuple[FileReport, list[int]]] = {}
        """Each file, with the places of its rows in the spool."""

    def holds(self, rows: Rows, report: FileReport) -> bool:
        if not self._is_wanted or rows.kind in ("prompts", "models"):
            return False
        if "responses" in report.kinds or "run" in rows.columns:
            keys = keys_of(rows)
            self._brought.update(map(hash, keys))
            self._runs |= dict.fromkeys(key.run for key in keys)
            return False
        self._held.setdefault(report.name, (report, []))[1].append(self._spool.tell())
        pickle.dump(rows, self._spool)
        return True

    def released(self) -> Iterator[Rows]:
        for report, places in self._held.values():
            found = self._choose(report.name, places) if any(self._runs) else [""]
            if any(found):
                report.notes.append(f"It names no run, and its rows went to the only one that fits: {_listed(found)}.")
            for rows in self._read(places):
                runs = [found[0] if len(found) == 1 else self._fitting(key)[0] for key in keys_of(rows)]
                yield replace(rows, columns={**rows.columns, "run": runs})

    def _read(self, places: list[int]) -> Iterator[Rows]:
        for place in places:
            self._spool.seek(place)
            yield pickle.load(self._spool)

    def _choose(self, name: str, places: list[int]) -> list[str]:
        """One run for the whole file, or several where each row fits exactly one of them."""
        fits = Counter(self._fitting(key) for rows in self._read(places) for key in keys_of(rows))
        named = sorted({run for runs in fits for run in runs})
        found = [run for run in named if all(run in runs for runs in fits)] or named
        if "" in found or not fits:  # this import brings their responses, with no run
            return [""]
        if len(found) == 1 or all(len(runs) == 1 for runs in fits):
            return found
        fit = f"fit several: {_listed(found)}" if found else f"fit none of: {_listed(list(self._runs))}"
        raise ReviewError(f"{name}: its rows name no run, and {fit}. Add --run NAME, or --map run=COLUMN.")

    def _fitting(self, key: Key) -> tuple[str, ...]:
        keys = (key._replace(run=run) for run in self._runs)
        return tuple(k.run for k in keys if hash(k) in self._brought or cases.key_of(self._study, self._id_of(k)))


def _listed(runs: list[str]) -> str:
    return one_line(", ".join(filter(None, runs)), 200)
