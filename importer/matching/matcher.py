"""The way of an import's rows from their files to the intake. Those that another file could explain wait on disk."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import IO

from biosec_review.study.intake import Rows
from biosec_review.study.records import catalog, raters
from biosec_review.study.storage.database import Study
from biosec_review.text import count

from .ids import KnownIds
from .names import KnownNames
from .partial_keys import PartialKeys, filled_in
from .prompt_texts import PromptTexts
from .respellings import Respellings, with_names

_ABOUT_RESPONSES = ("responses", "verdicts", "labels")


@dataclass(eq=False)
class MatchedFile:
    name: str
    only_judgements: bool
    """It has verdicts, labels or council results, and not the responses that they are about."""
    has_ids: bool
    has_labels: bool
    respellings: Respellings = field(default_factory=Respellings)
    held: list[int] = field(default_factory=list)
    """The places of its rows in the spool."""
    ids: dict[str, dict[str, str]] = field(default_factory=dict)
    """By field, the ids that stand for others."""
    filled: dict[str, set[object]] = field(default_factory=dict)
    """The runs, harnesses and trials that it left out."""
    by_text: int = 0
    """How many known prompts it names by another spelling of their text, or by their text alone."""

    def notes(self) -> list[str]:
        notes = [*self.respellings.notes(), *filled_in(self.filled)]
        return notes + ([f"Matched {count(self.by_text, 'prompt')} to known ones by the text."] if self.by_text else [])


class Matcher:
    def __init__(self, study: Study, names: KnownNames, spool: IO[bytes], keep_order: bool) -> None:
        """With `keep_order`, no row overtakes one that waits, since a later file is to win over an earlier one."""
        self._names, self._spool, self._keep_order = names, spool, keep_order
        self._prompts = KnownIds("prompt_id", [*catalog.prompt_ids(study), *names.amended.dropped["prompt"]])
        self._raters = KnownIds("rater", raters.known(study))
        self._keys = PartialKeys(study)
        self.texts = PromptTexts(study)
        self._waiting: dict[MatchedFile, None] = {}

    def see(self, file: MatchedFile, rows: Rows) -> Rows:
        """Note what the rows bring. Gives them with each name in its known spelling."""
        rows = self._names.respell(rows, file.respellings)
        if rows.kind == "prompts":
            self.texts.see(rows, has_ids=file.has_ids)
        if rows.kind in _ABOUT_RESPONSES:
            self._keys.see(rows)
        return rows

    def holds(self, file: MatchedFile, rows: Rows) -> bool:
        """Whether rows that have been seen must wait for `release`."""
        is_clear = not file.only_judgements and not (self._keep_order and self._waiting)
        if rows.kind != "models":
            is_clear &= file.has_ids and self._prompts.see(rows, may_add=not file.only_judgements)
        if rows.kind == "labels":
            is_clear &= self._raters.see(rows, may_add=True)
        if not file.only_judgements and rows.kind in _ABOUT_RESPONSES:
            # A rater's sheet may quote the responses and yet lack the trial, of which a later file may bring several.
            is_clear &= not (None in rows.column("trial_idx") if file.has_labels else self._keys.lacks_trial(rows))
        if is_clear:
            if rows.kind == "responses":
                self._keys.bring(rows)
            return False
        if not file.only_judgements and rows.kind in _ABOUT_RESPONSES:  # its trial is all that it can leave open
            named = {name: rows.column(name, "") for name in ("harness", "run")}
            rows = replace(rows, columns={**rows.columns, **named})
        self._waiting[file] = None
        file.held.append(self._spool.tell())
        pickle.dump(rows, self._spool)
        return True

    def release(
        self, take: Callable[[MatchedFile, Rows], None], reported: Callable[[], AbstractContextManager[None]]
    ) -> None:
        """Once all files are read, hand on the rows that waited. `reported` catches each file's problem."""
        settled = []
        for file in self._in_order():
            with reported():
                self._settle(file)
                settled.append(file)
        files = [file for file in self._waiting if file in settled]
        judged = [file for file in files if file.only_judgements or file.has_labels]
        partial_files = [file for file in judged if any(map(self._keys.left_out, self._keyed(file)))]
        for file in files if partial_files else ():
            for rows in () if file in partial_files else self._keyed(file):
                self._keys.bring(rows)
        for file in files:
            with reported():
                is_partial = file in partial_files
                run = self._keys.common_run(self._keyed(file)) if is_partial else None
                for rows in self._read(file):
                    is_open = is_partial and rows.kind in _ABOUT_RESPONSES
                    take(file, self._keys.complete(rows, run, file.filled) if is_open else rows)

    def _in_order(self) -> list[MatchedFile]:
        """Files without ids come last, since they take theirs from the others."""
        order = self._prompts.in_order({file.name: file.only_judgements for file in self._waiting})
        places = {name: at for at, name in enumerate(order)}
        return sorted(self._waiting, key=lambda file: (not file.has_ids, places[file.name]))

    def _settle(self, file: MatchedFile) -> None:
        file.ids["rater"] = self._raters.settle(file.name, lambda written, known: True)
        if file.has_ids:
            file.ids["prompt_id"] = self._prompts.settle(file.name, partial(self.texts.could_be, file.name))
            self.texts.rename(file.ids["prompt_id"])
        else:
            file.ids["prompt_id"] = self.texts.ids_for(file.name)
            file.by_text = self.texts.count_known(set(file.ids["prompt_id"].values()))

    def _keyed(self, file: MatchedFile) -> Iterator[Rows]:
        return (rows for rows in self._read(file) if rows.kind in _ABOUT_RESPONSES)

    def _read(self, file: MatchedFile) -> Iterator[Rows]:
        for place in file.held:
            self._spool.seek(place)
            rows: Rows = pickle.load(self._spool)
            if rows.kind == "labels":
                rows = file.respellings.apply(rows, "rater", file.ids["rater"])
            if rows.kind != "models" and (ids := file.ids["prompt_id"]):
                rows = (file.respellings.apply if file.has_ids else with_names)(rows, "prompt_id", ids)
            yield rows
