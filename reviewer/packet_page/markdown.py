"""Markdown as a tree that says how to lay a text out.

The tree points into the text's lines, so the page shows only what was written, and we can tell what it would leave out.
A node is `[kind, detail, *children]`. The detail of a line, a row or a fence's `info` is its line's number. Their
children, or their cells', are runs: `[start, end, *styles]`, in code points of that line. A line without runs is whole.
"""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

Node = list[Any]

LONGEST = 200_000
"""Characters. A longer text would keep both the writing of the page and the rater waiting."""

# With no rules for links, images, HTML or entities, all of those stay the text that they are.
_PARSER = (
    MarkdownIt("zero")
    .enable(["blockquote", "code", "fence", "heading", "hr", "lheading", "list", "table"])
    .enable(["backticks", "emphasis", "escape", "newline"])
    .disable("text_join")
)
_CONTAINERS = {
    "paragraph": "paragraph",
    "blockquote": "quote",
    "bullet_list": "list",
    "ordered_list": "list",
    "table": "table",
}
_CONTENT = re.compile(r"[^\s*_`~#>|:=\\-]")
"""Anything but Markdown's own signs."""
_INSIDE_WORD = re.compile(r"[0-9A-Za-z)\]}][*_]+[0-9A-Za-z(\[{]")
_MORE_THAN = re.compile(r"> ?(?=[=\d])")
"""Before a number, what the parser takes for a quotation's sign may mean more than."""


class _TextLost(Exception):
    """The layout would leave out something that the text says."""


def layout(lines: Sequence[str], start: int, end: int) -> list[Node] | None:
    """The blocks of `lines[start:end]`, or None where only the raw text would show all of them."""
    own = lines[start:end]
    text = "\n".join(own)
    if len(text) > LONGEST:
        return None
    try:
        return _Layout(own, start).blocks(_PARSER.parse(text))
    except _TextLost:
        return None


class _Layout:
    """Follows the parser's tokens through the lines, since a token does not say where in its line it stands."""

    def __init__(self, lines: Sequence[str], first_number: int) -> None:
        self._lines, self._first_number = lines, first_number
        self._row = self._column = 0

    def blocks(self, tokens: Sequence[Token]) -> list[Node]:
        open_nodes: list[Node] = [[]]
        for token in tokens:
            parent = open_nodes[-1]
            if token.tag in ("thead", "tbody"):
                continue
            if token.nesting < 0:
                if token.tag == "tr":
                    parent += self._surplus_cells()
                open_nodes.pop()
                continue
            if token.map:
                self._go_to(token.map[0])
            if token.nesting > 0:
                open_nodes.append(self._container(token))
                parent.append(open_nodes[-1])
            elif token.type == "inline" and parent[0] in ("th", "td"):
                parent += self._runs(token.children or [], [], in_cell=True)
            elif token.type == "inline":
                parent += self._text_lines(token)
            else:
                parent.append(["rule", ""] if token.type == "hr" else self._code(token))
        self._go_to(len(self._lines))
        return open_nodes[0]

    @property
    def _number(self) -> int:
        return self._first_number + self._row

    @property
    def _line(self) -> str:
        return self._lines[self._row]

    def _go_to(self, row: int) -> None:
        while self._row < row:
            self._pass_over(len(self._line))
            self._row, self._column = self._row + 1, 0

    def _pass_over(self, column: int) -> None:
        if _CONTENT.search(self._line, self._column, column):
            raise _TextLost

    def _take(self, text: str, *styles: str) -> Node:
        """The run for the next place in the line that has this text."""
        start = self._line.find(text, self._column)
        if start < 0:
            raise _TextLost
        self._pass_over(start)
        self._column = start + len(text)
        return [start, self._column, *styles]

    def _container(self, token: Token) -> Node:
        if token.tag == "li":  # a number stays as it was written, and a plus may be more than a bullet
            marker = token.info + token.markup
            self._take(marker)
            return ["item", "•" if marker in ("-", "*") else marker]
        if token.tag == "tr":
            return ["row", self._number]
        if token.tag in ("th", "td"):
            return [token.tag, str(token.attrs.get("style", "")).removeprefix("text-align:")]
        if token.type == "heading_open":
            return ["heading", int(token.tag[1])]
        return [_CONTAINERS[token.type.removesuffix("_open")], ""]

    def _surplus_cells(self) -> list[Node]:
        """The parser drops the cells that have no heading. They go in one more, with the bars between them."""
        _, _, rest = self._line[self._column :].partition("|")
        surplus = rest.strip(" \t|")
        return [["td", "", self._take(surplus)]] if surplus else []

    def _code(self, token: Token) -> Node:
        node: Node = ["code", ""]
        if info := token.info.strip():
            node.append(["info", self._number, self._take(info)])
        first = self._row + (token.type == "fence")
        for row, text in enumerate(token.content.removesuffix("\n").split("\n") if token.content else [], first):
            self._go_to(row)
            node.append(self._line_of([self._take(text)]))
        return node

    def _text_lines(self, inline: Token) -> list[Node]:
        """Each line of a paragraph stays a line, as it does in a chat."""
        by_line: list[list[Token]] = [[]]
        for token in inline.children or []:
            if token.type in ("softbreak", "hardbreak"):
                by_line.append([])
            else:
                by_line[-1].append(token)
        nodes = []
        styles: list[str] = []
        for row, tokens in enumerate(by_line, self._row):
            self._go_to(row)
            runs = self._runs(tokens, styles)
            if self._line[self._column :].endswith("\\"):  # it may continue a command
                runs.append(self._take(self._line[self._column :]))
            if runs and inline.level == 1 and self._line[: runs[0][0]].isspace():  # as in code that has no fence
                runs[0][0] = 0
            if runs and (sign := _MORE_THAN.search(self._line, max(runs[0][0] - 2, 0))) and sign.end() == runs[0][0]:
                runs[0][0] = sign.start()
            if runs:
                nodes.append(self._line_of(runs))
        return nodes

    def _line_of(self, runs: list[Node]) -> Node:
        return ["line", self._number, *([] if runs == [[0, len(self._line)]] else runs)]

    def _runs(self, tokens: Sequence[Token], styles: list[str], in_cell: bool = False) -> list[Node]:
        """`styles` are those that are open, which may stay so into the next line."""
        runs: list[Node] = []
        for token in tokens:
            if token.nesting:
                if token.nesting < 0:
                    styles.pop()
                if self._is_more_than_emphasis(sign := self._take(token.markup), token.markup):
                    runs.append(sign + styles)
                if token.nesting > 0:
                    styles.append(token.tag)
                continue
            # An escape keeps its backslash, which in a path or a formula is no escape at all.
            text = token.markup if token.type == "text_special" else token.content
            own = [*styles, "code"] if token.type == "code_inline" else styles
            for part in filter(None, re.split(r"(\|)", text) if in_cell else [text]):  # a cell's bars were escaped
                run = self._take(part, *own)
                if runs and runs[-1][1:] == [run[0], *own]:
                    runs[-1][1] = run[1]
                else:
                    runs.append(run)
        return runs

    def _is_more_than_emphasis(self, sign: Node, markup: str) -> bool:
        """Without their signs, `2*3*4` would read as 234, and `__init__` as init."""
        return markup == "__" or bool(_INSIDE_WORD.fullmatch(self._line, max(sign[0] - 1, 0), sign[1] + 1))
