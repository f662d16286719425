"""Verdicts and labels that name no run, in a study whose responses all have one."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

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
    """Holds such rows back until all files are read, since a later one may bring their responses."""

    def __init__(self, study: Study, mapping: Mapping) -> None:
        self._study, self._id_of = study, case_ids(study.secret)
        self._runs = dict.fromkeys(catalog.runs(study))
        self._is_wanted = "" not in self._runs and bool(self._runs or "run" in mapping.columns)
        self._brought: set[Key] = set()
        self._held: dict[str, tuple[FileReport, list[Rows]]] = {}

    def holds(self, rows: Rows, report: FileReport) -> bool:
        if not self._is_wanted or rows.kind in ("prompts", "models"):
            return False
        if "responses" in report.kinds or "run" in rows.columns:
            keys = keys_of(rows)
            self._brought.update(keys)
            self._runs |= dict.fromkeys(key.run for key in keys)
            return False
        self._held.setdefault(report.name, (report, []))[1].append(rows)
        return True

    def released(self) -> Iterator[Rows]:
        for report, parts in self._held.values():
            if not any(self._runs):
                yield from parts
                continue
            chosen = self._choose(report.name, {key for rows in parts for key in keys_of(rows)})
            if names := sorted(set(filter(None, chosen.values()))):
                report.notes.append(f"It names no run, and was given the only one that fits: {_listed(names)}.")
            for rows in parts:
                yield replace(rows, columns={**rows.columns, "run": [chosen[key] for key in keys_of(rows)]})

    def _choose(self, name: str, keys: set[Key]) -> dict[Key, str]:
        fitting = {key: [run for run in self._runs if self._has(key._replace(run=run))] for key in keys}
        counts = Counter(run for runs in fitting.values() for run in runs)
        found = [run for run, n in counts.items() if n == len(keys)] or list(counts)
        if "" in found:  # this import brings their responses, with no run
            return dict.fromkeys(keys, "")
        if len(found) == 1:
            return dict.fromkeys(keys, found[0])
        if all(len(runs) == 1 for runs in fitting.values()):
            return {key: runs[0] for key, runs in fitting.items()}
        fit = f"fit several: {_listed(sorted(found))}" if found else f"fit none of: {_listed(list(self._runs))}"
        raise ReviewError(f"{name}: its rows name no run, and {fit}. Add --run NAME, or --map run=COLUMN.")

    def _has(self, key: Key) -> bool:
        return key in self._brought or cases.key_of(self._study, self._id_of(key)) is not None


def _listed(runs: list[str]) -> str:
    return one_line(", ".join(filter(None, runs)), 200)
