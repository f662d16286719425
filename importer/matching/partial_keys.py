"""Verdicts and labels that leave out their run, harness or trial. They go to the only response that fits."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from biosec_review.errors import ReviewError
from biosec_review.study.intake import Rows
from biosec_review.study.records import cases, catalog
from biosec_review.study.records.identity import Config, Key
from biosec_review.study.records.journal.amendments import amended
from biosec_review.study.storage.database import Study
from biosec_review.text import one_line, some

_OPTIONAL = {"harness": "", "trial_idx": 0, "run": ""}
"""The parts of a key that a file may leave out, each with what it is then."""
_ADVICE = {
    "harness": ("harness", "Add --set harness=NAME, or --map harness=COLUMN."),
    "trial_idx": ("trial", "Give the file a column trial_idx or, if all its rows are of one, add --set trial_idx=N."),
    "run": ("run", "Add --run NAME, or --map run=COLUMN."),
}


def _key_columns(rows: Rows) -> list[Iterable[object]]:
    return [rows.column(field, _OPTIONAL.get(field)) for field in Key._fields]


class PartialKeys:
    def __init__(self, study: Study) -> None:
        self._study, self._id_of = study, amended(study).case_id
        self._configs: dict[str, set[Config]] = {}
        for config in catalog.configs(study).values():
            self._configs.setdefault(config.model, set()).add(config)
        self._new_trials: set[int] = set()
        self._hashes = array("q")
        """Those of the keys that this import brings. As a set, which few imports need, they are eight times larger."""

    def see(self, rows: Rows) -> None:
        """Note which runs, harnesses and trials there are."""
        for config in set(zip(rows.column("model"), rows.column("harness", ""), rows.column("run", ""), strict=True)):
            self._configs.setdefault(config[0], set()).add(Config(*config))
        self._new_trials.update(rows.column("trial_idx", 0))

    def bring(self, rows: Rows) -> None:
        """Note responses that a partial key may fit."""
        self._hashes.extend(map(hash, zip(*_key_columns(rows), strict=True)))

    def left_out(self, rows: Rows) -> set[str]:
        """The parts that these rows leave out, and of which there is a choice. Ask once all rows are seen."""
        named = {field for field in ("harness", "run") if field not in rows.columns and field in self._named_parts}
        return named | ({"trial_idx"} if self.lacks_trial(rows) else set())

    def lacks_trial(self, rows: Rows) -> bool:
        """Whether a row names no trial, though the study or the rows seen so far have others than 0."""
        return None in rows.column("trial_idx") and any(self._trials)

    def complete(self, rows: Rows, run: str | None, taken: dict[str, set[object]]) -> Rows:
        """The rows with whole keys, and in `taken` what was filled in. A key that fits nothing stays as it is."""
        parts, keys = self.left_out(rows), []
        for line, (key, fitting) in zip(rows.lines, self._fits(rows), strict=True):
            if run is not None and "run" in parts:
                key, fitting = key._replace(run=run), [each for each in fitting if each.run == run]
            keys.append(_only(fitting, key, rows, line))
        columns = {field: [getattr(key, field) for key in keys] for field in sorted(parts)}
        for field, values in columns.items():
            written = rows.column(field, _OPTIONAL[field])
            taken.setdefault(field, set()).update(new for new, old in zip(values, written, strict=True) if new != old)
        return replace(rows, columns={**rows.columns, **columns})

    def common_run(self, chunks: Iterable[Rows]) -> str | None:
        """The one run that fits a whole file. Where the unnamed one fits, a file that names none is of that."""
        fits = {
            frozenset(each.run for each in fitting)
            for rows in chunks
            if "run" in self.left_out(rows)
            for _, fitting in self._fits(rows)
            if fitting
        }
        common = frozenset.intersection(*fits) if fits else frozenset()
        return "" if "" in common else next(iter(common)) if len(common) == 1 else None

    def _fits(self, rows: Rows) -> Iterator[tuple[Key, list[Key]]]:
        """Each row's key as it stands, and the keys of the responses that it could mean."""
        parts, trials, found = self.left_out(rows), self._trials, {}
        written = list(zip(zip(*_key_columns(rows), strict=True), rows.column("trial_idx"), strict=True))
        for cells, trial in set(written):
            key = Key._make(cells)
            options = (
                Key(key.prompt_id, key.model, config.harness, number, config.run)
                for config in self._configs[key.model]
                if ("harness" in parts or config.harness == key.harness) and ("run" in parts or config.run == key.run)
                for number in (trials if trial is None else [trial])
            )
            found[cells, trial] = key, [option for option in options if self._exists(option)]
        return map(found.__getitem__, written)

    def _exists(self, key: Key) -> bool:
        return hash(key) in self._brought or cases.key_of(self._study, self._id_of(key)) is not None

    @cached_property
    def _brought(self) -> set[int]:
        return set(self._hashes)

    @property
    def _trials(self) -> set[int]:
        return self._new_trials | self._saved_trials

    @cached_property
    def _saved_trials(self) -> set[int]:
        return catalog.trial_numbers(self._study)

    @cached_property
    def _named_parts(self) -> set[str]:
        configs = set[Config]().union(*self._configs.values())
        return {field for field in ("harness", "run") if any(getattr(config, field) for config in configs)}


def filled_in(taken: dict[str, set[object]]) -> Iterator[str]:
    for field, values in taken.items():
        if values:
            yield f"It names no {_ADVICE[field][0]}, and its rows went to the only one that fits: {_listed(values)}."


def _only(fitting: list[Key], key: Key, rows: Rows, line: int) -> Key:
    """No run and no harness are names in their own right, but no trial is not trial 0."""
    for field in ("run", "harness", "trial_idx") if len(fitting) > 1 else ():
        fitting = [each for each in fitting if getattr(each, field) == ""] or fitting
        if len(values := {getattr(each, field) for each in fitting}) > 1:
            noun, advice = _ADVICE[field]
            raise ReviewError(
                f"{rows.where(line)}: the {noun} is missing, and prompt {one_line(key.prompt_id, 100)} of model "
                f"{one_line(key.model, 100)} could fit several: {_listed(values)}. {advice}"
            )
    return fitting[0] if fitting else key


def _listed(values: Iterable[object]) -> str:
    return one_line(some(sorted(map(str, values)), 10), 200)
