"""Blocks as GitHub-flavoured Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from biosec_review.output.model import Block, Heading, Image, Paragraph, Table
from biosec_review.text import one_line

# Only what could act as markup is escaped, so that `dual_use` and `[0.1, 0.2]` stay readable in the source.
_MARKUP = re.compile(
    r"""[\\`*<>|&~$#@]
    | (?<![^\W_])_ | _(?![^\W_])     # an underscore inside a word is plain
    | (?<=\])[(:]                    # a link or its definition
    | :(?=//) | (?<=www)\.           # a bare address
    | ^[-+=]                         # a list or a rule, at the start of a block
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")
_SIGNED_NUMBER = re.compile(r"[-+][\d.]+%?")


def render(blocks: Iterable[Block | Image]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            parts.append(f"{'#' * block.level} {_escape(block.text)}")
        elif isinstance(block, Paragraph):
            parts.append(_escape(block.text))
        elif isinstance(block, Image):
            alt = re.sub(r"[][]", "", _escape(block.caption))
            parts += [f"![{alt}]({quote(block.path)})", _escape(block.caption)]
        else:
            if block.caption:
                parts.append(_escape(block.caption))
            parts += [_table(block), *map(_escape, block.notes)]
    return "\n\n".join(parts) + "\n"


def _escape(text: str) -> str:
    if _SIGNED_NUMBER.fullmatch(text):
        return text
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text).strip()))


def _table(table: Table) -> str:
    rule = [":--" if i < table.names else "--:" for i in range(len(table.columns))]
    rows: list[Sequence[str]] = [[_escape(cell) for cell in row] for row in (table.columns, *table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], rule, *rows[1:]))
