"""Turning a table's rows into the study's records. One row may give a prompt, a response, verdicts and labels."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from biosec_review.errors import Problems
from biosec_review.study.intake.records import Kind, Rows
from biosec_review.study.storage.database import Study
from biosec_review.text import count, one_line

from ..columns import vocabulary
from ..columns.listed import Listed
from ..columns.mapping import Mapping
from ..columns.nested import list_columns
from ..columns.placement import LIST_CONSTANTS, Placement
from ..columns.trials import spread
from ..formats.table import Chunk, SourceTable
from ..values import spelling
from ..values.conversation import first_answer, flatten, role_of
from ..values.replies import NO_ANSWER
from .attributes import SpareColumns
from .cells import Cells, flat_columns
from .exported import mark_labels, restore_keys
from .judgements import Columns, Judgements
from .nested_replies import NestedReplies
from .text_ids import FollowUps, ids_from

_PLAIN = [
    name
    for name in (*vocabulary.RESPONSE, "is_refusal", *vocabulary.COUNCIL)
    if name not in ("response_text", "modal_reason")
]


class Converter:
    """Converts the chunks of one table, and keeps what can be judged only from all of them."""

    def __init__(
        self, table: SourceTable, placement: Placement, mapping: Mapping, problems: Problems, study: Study
    ) -> None:
        self.table, self.placement, self.mapping, self.problems, self.study = table, placement, mapping, problems, study
        self.judgements = Judgements(mapping)
        self.spare_columns = SpareColumns(table, placement)
        self._seen: dict[str, set[int]] = {"prompts": set(), "models": set()}
        self._unreached = {column for column in placement.used if column.path}
        self._restored = 0
        self._follow_ups = FollowUps(study)
        response = placement.columns.get("response_text")
        self._replies = NestedReplies(table, response) if response and "." in response.name else None

    def convert(self, chunk: Chunk) -> list[Rows]:
        trials = None
        if self.placement.answer_lists:
            chunk, trials = spread(chunk, list(dict.fromkeys(self.placement.answer_lists)))
        cells = Cells(self.table, self.placement, self.mapping, chunk, self.problems)
        self._unreached = {column for column in self._unreached if all(cell is None for cell in cells.raw(column))}
        prompt, response = self._texts(cells)
        key = ({"trial_idx": trials} if trials else {}) | self._key(cells, prompt)
        self.spare_columns.see(cells, key)
        parts = list(self._parts(cells, key, prompt, response))
        found = [self._rows(cells, *part) for part in parts]
        lists = [(listed, cells.items(listed.column)) for listed in self.placement.listed]
        cells.report()
        return found + [rows for listed, items in lists for rows in self._listed(cells, key, listed, items)]

    def _rows(self, cells: Cells, kind: Kind, columns: Columns, wanted: Sequence[int] | None) -> Rows:
        lines = cells.lines
        if cells.bad:
            wanted = [at for at in (range(len(lines)) if wanted is None else wanted) if at not in cells.bad]
        if wanted is not None and len(wanted) < len(lines):
            lines = [lines[at] for at in wanted]
            columns = {name: [values[at] for at in wanted] for name, values in columns.items()}
        return Rows(kind, self.table.name, lines, columns, self.table.unit)

    def _listed(self, outer: Cells, key: Columns, listed: Listed, items: Sequence[tuple[int, Any]]) -> list[Rows]:
        """Each item of a list is read as a row of a long file, with the key of the row that holds it."""
        if not items:
            return []
        origins, values = zip(*items, strict=True)
        constants = {name: value for name, value in self.placement.constants.items() if name in LIST_CONSTANTS}
        chunk = Chunk([outer.lines[at] for at in origins], [values])
        cells = Cells(self.table, Placement(listed.columns, constants), self.mapping, chunk, self.problems)
        key = {name: [column[at] for at in origins] for name, column in key.items()}
        parts = list(self.judgements.read(cells))
        cells.report()
        return [self._rows(cells, kind, key | columns, wanted) for kind, columns, wanted in parts]

    def finish(self) -> list[str]:
        """Report what is wrong with the table as a whole. Gives notes for the summary."""
        if self._replies and self._replies.reached:  # a file may hold nothing but blocks
            self._unreached.discard(self.placement.columns["response_text"])
        unreached = [
            f"no row has anything at '{one_line(column.name, 80)}'. {list_columns(self.table)}"
            for column in sorted(self._unreached)
        ]
        for problem in (*unreached, *self.judgements.problems()):
            self.problems.add(f"{self.table.name}: {problem}")
        notes = [*self.judgements.notes(), *(self._replies.notes() if self._replies else ())]
        if self.placement.ids_from_text:
            notes.append("Prompt ids were made from the text. If a column holds ids, add --map prompt_id=COLUMN.")
        if stale := self.judgements.stale:
            notes.append(f"Skipped {count(stale, 'stale label')}, given on text that has since been replaced.")
        if undone := self.judgements.undone:
            notes.append(f"Skipped {count(undone, 'planned case')} with no label in this file.")
        if restored := self._restored:
            notes.append(f"Matched {count(restored, 'row')} by case_id, since the key had changed after the export.")
        return notes

    def _key(self, cells: Cells, prompt: Columns) -> Columns:
        placement = self.placement
        key: Columns = {name: cells.required(name) for name in ("prompt_id", "model") if placement.has(name)}
        key |= cells.present(("harness", "trial_idx", "run"))
        if placement.ids_from_text:
            key["prompt_id"] = ids_from(cells, prompt["prompt_text"])
        if cells.exported or placement.is_ours:
            run = {"run": key.pop("run")} if "run" in placement.constants else {}
            key, restored = restore_keys(self.study, cells, key)
            key |= run
            self._restored += restored
        return key

    def _parts(
        self, cells: Cells, key: Columns, prompt: Columns, response: Columns
    ) -> Iterator[tuple[Kind, Columns, Sequence[int] | None]]:
        """Each kind's columns, and the positions of the rows that count where not all do."""
        placement = self.placement
        if "prompt_id" in key and (prompt := prompt | self._prompt(cells, key["prompt_id"])):
            yield self._new("prompts", {"prompt_id": key["prompt_id"], **prompt})
        if placement.kinds == ["models"]:
            for at, model in enumerate(key["model"]):
                if model and model.lower() in ("total", "totals", "grand total"):
                    cells.complain(at, "this looks like a row of totals, not a model. Remove it")
        if "model" in key and (placement.has(*vocabulary.MODEL) or placement.kinds == ["models"]):
            yield self._new("models", {"model": key["model"], **cells.present(vocabulary.MODEL)})
        if response := response | self._response(cells):
            if self._replies:
                response = self._replies.complete(cells, response)
            if placement.answer_lists:
                response = _with_failures(cells, response)
            yield "responses", key | response, None
        for kind, columns, wanted in self.judgements.read(cells):
            if kind == "labels" and cells.exported and wanted and not placement.wide:
                mark_labels(self.study, cells, key | columns, wanted)
            yield kind, key | columns, wanted

    def _new(self, kind: Kind, columns: Columns) -> tuple[Kind, Columns, list[int]]:
        """A prompt may come again on every row. Only its first appearance is passed on."""
        seen = self._seen[kind]
        hashes = list(map(hash, zip(*columns.values(), strict=True)))
        first = dict(zip(reversed(hashes), range(len(hashes) - 1, -1, -1), strict=True))
        fresh = first.keys() - seen
        seen |= fresh
        return kind, columns, sorted(map(first.__getitem__, fresh))

    def _texts(self, cells: Cells) -> tuple[Columns, Columns]:
        prompt, response = cells.text("prompt_text"), cells.text("response_text")
        if self.placement.in_columns("messages"):
            chats = cells.conversations()
            if response or self.placement.kinds == ["prompts"]:
                cuts = [
                    max((i + 1 for i, m in enumerate(chat) if role_of(m) != "assistant"), default=0) for chat in chats
                ]
            else:
                cuts = list(map(first_answer, chats))
                response = flat_columns("response_text", [flatten(c[cut:]) for c, cut in zip(chats, cuts, strict=True)])
            asked = [
                self._follow_ups.prompt(chat[:cut], chat[cut:]) if self.placement.ids_from_text else flatten(chat[:cut])
                for chat, cut in zip(chats, cuts, strict=True)
            ]
            prompt = prompt or flat_columns("prompt_text", asked)
        return prompt, response

    def _prompt(self, cells: Cells, prompt_ids: Sequence[Any]) -> Columns:
        columns = cells.present(("tier", "subdomain", "bundle"))
        if self.placement.has("paired_with") and "bundle" not in columns:
            columns["bundle"] = [
                min(own, *others) if own and others else None
                for own, others in zip(prompt_ids, cells.convert("paired_with"), strict=True)
            ]
        return columns | {name: cells.convert("", column) for name, column in self.placement.attributes.items()}

    def _response(self, cells: Cells) -> Columns:
        columns = cells.present(_PLAIN)
        if self.placement.has("modal_reason"):
            reasons = cells.convert(
                "modal_reason", converter=partial(spelling.judged_reason, book=self.mapping.codebook)
            )
            columns["modal_reason"], columns["modal_reason_raw"] = zip(*reasons, strict=True)
        return columns


def _with_failures(cells: Cells, response: Columns) -> Columns:
    """In a list of answers, a null is a call that gave none."""
    column = cells.placement.columns.get("response_text") or cells.placement.columns["messages"]
    nothing = [None] * len(cells.lines)
    facts = (response.get(name, nothing) for name in ("error", "response_text", "finish_reason", "refusal_source"))
    errors = [
        error or (NO_ANSWER if cell is None and not any(known) else None)
        for cell, error, *known in zip(cells.raw(column), *facts, strict=True)
    ]
    return response | {"error": errors}
