"""A result as GitHub-flavoured Markdown, in which users' text stays text."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from biosec_review.output.model import Block, Plot, Section, Table, walk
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


def render(blocks: Iterable[Block], level: int = 1, plots: Path | None = None) -> str:
    """`level` is that of the outermost headings. `plots` is the folder in which any plots have been saved."""
    parts = []
    for block, depth in walk(blocks):
        if isinstance(block, Section):
            parts.append(f"{'#' * (level + depth)} {_escape(block.title)}")
        elif isinstance(block, Plot):
            alt = re.sub(r"[][]", "", _escape(block.caption))
            parts += [f"![{alt}]({quote(block.path(plots or Path()).as_posix())})", _escape(block.caption)]
        elif isinstance(block, Table):
            parts += [_escape(block.caption), _table(block), *map(_escape, block.all_notes)]
        else:
            parts.append(_escape(str(block)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _escape(text: str) -> str:
    if _SIGNED_NUMBER.fullmatch(text):
        return text
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text).strip()))


def _table(table: Table) -> str:
    rule = [":--"] * table.names + ["--:"] * (len(table.columns) - table.names)
    titles = [_escape(column.title) for column in table.columns]
    rows = ([_escape(str(cell)) for cell in row.cells] for row in table.rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in (titles, rule, *rows))
