"""What the whole report leaves out, whichever module wrote it: columns with no figure, and advice on what to run."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from biosec_review.output.model import UNDEFINED, Block, Heading, Missing, Paragraph, Table

_COMMAND = re.compile(
    r"`(biosec-review\b[^`]*|([a-z]+ )?--[a-z][^`]*|"
    r"agreement|collect|compare|import|judge|plan|report|review|status|train)`"
)
_FILE_HINT = re.compile(r" \((`\w+`( in a models file)?|a models file[a-z ]*)\)")
_SENTENCE_END = re.compile(r"(?<=[.?])\s+(?=[A-Z`\d])")
_CLAUSE_END = re.compile(r"[:;] ")


def for_readers(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Table):
            yield replace(block, notes=[kept for note in block.notes if (kept := without_commands(note))])
        elif isinstance(block, Paragraph):
            if kept := without_commands(block.text):
                yield replace(block, text=kept)
        else:
            yield block


def without_commands(text: str) -> str:
    """A sentence ends before the clause that names a command, which our messages always put between backticks."""
    kept = []
    for sentence in _SENTENCE_END.split(_FILE_HINT.sub("", text)):
        command = _COMMAND.search(sentence)
        if command is None:
            kept.append(sentence)
        elif ends := list(_CLAUSE_END.finditer(sentence, 0, command.start())):
            kept.append(sentence[: ends[-1].start()] + ".")
    return " ".join(kept)


def what_applies(blocks: Iterable[Block]) -> tuple[list[Block], list[Missing]]:
    """The blocks that have something to show, and an entry for each analysis or column that has not."""
    kept: list[Block] = []
    missing, title = [], ""
    for block in blocks:
        if isinstance(block, Heading):
            title = block.text
        if isinstance(block, Missing):
            missing.append(block)
        elif isinstance(block, Table):
            table, lacking = _without_empty_columns(block, title)
            missing += lacking
            if table.rows and (len(table.columns) > table.names or len(block.columns) == block.names):
                kept.append(table)
        else:
            kept.append(block)
    return kept, missing


def _without_empty_columns(table: Table, title: str) -> tuple[Table, list[Missing]]:
    """The notes that explain "n/a" go with the columns, unless a cell still needs them."""
    cells = [{row[i] for row in table.rows} for i in range(len(table.columns))]
    shown = [i for i, found in enumerate(cells) if found - {"", UNDEFINED}]
    undefined = [table.columns[i] for i, found in enumerate(cells) if i not in shown and UNDEFINED in found]
    reasons = [note for note in table.notes if note.startswith(UNDEFINED)]
    needed = any(UNDEFINED in cells[i] for i in shown)
    trimmed = replace(
        table,
        columns=[table.columns[i] for i in shown],
        rows=[[row[i] for i in shown] for row in table.rows],
        names=sum(i < table.names for i in shown),
        notes=[note for note in table.notes if needed or note not in reasons],
    )
    if not undefined:
        return trimmed, []
    why = [reason.removeprefix(UNDEFINED).lstrip(": ") for reason in reasons]
    if len(trimmed.columns) == trimmed.names:
        why += trimmed.notes
    columns = ", ".join(f"“{name}”" for name in undefined)
    text = " ".join([f"No row has a figure for {columns}.", *(each[:1].upper() + each[1:] for each in why)])
    return trimmed, [Missing.of(title, text)]
