"""The prompts that may be at fault, each of which opens its cases and can be amended."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType

from biosec_review.errors import ReviewError
from biosec_review.output.model import Block, Row, Section, Table, walk
from biosec_review.study.storage.database import Study
from biosec_review.study.work.selection import reveal

from ..frame.blindness import HiddenCases, hidden_words, keep_blind
from ..frame.result_screen import ResultScreen
from ..shell.background import in_background
from ..shell.palette import command

_SUSPECTS = "suspect-prompts"
_MOST_ROWS = 100


class SoundnessScreen(ResultScreen):
    """A suspect's row tells how the models fared on its prompt, so all of that prompt's cases count as seen."""

    BINDINGS: ClassVar[list[BindingType]] = [
        command("a", "amend", "amend", "move the prompt under the cursor to another tier, or drop it"),
        command("b", "choose_again", "", "choose again whether to see prompts with cases that wait for your label"),
    ]

    def __init__(self) -> None:
        super().__init__("Is the benchmark sound?", _page)

    async def work_out(self) -> Sequence[Block]:
        blocks = await super().work_out()
        rows = [row for block, _ in walk(blocks) if _lists_suspects(block) for row in _rows(block)]
        hidden = await self._what_to_hide([case_id for row in rows for case_id in _cases(row)])
        shown = [row for row in rows if hidden.allows(_cases(row))]
        await in_background(self.app.path, partial(_record_seen, self.app.rater, shown))
        n_held = sum(not hidden.held_back.isdisjoint(_cases(row)) for row in rows)
        words = hidden_words(n_held, n_left_out := len(rows) - len(shown) - n_held, "prompt")
        return _with_suspects(blocks, shown, f"{words} Press b to choose again." if n_left_out else words)

    async def _what_to_hide(self, case_ids: list[int]) -> HiddenCases:
        chosen: asyncio.Future[HiddenCases] = asyncio.get_running_loop().create_future()

        def choose(hidden: HiddenCases) -> None:
            if not chosen.done():  # the screen may have been closed
                chosen.set_result(hidden)

        async def ask() -> None:
            if self in self.app.screen_stack:
                await keep_blind(self.app, case_ids, choose, self.app.go_back)

        self.app.before_next_key(ask)
        return await chosen

    def action_choose_again(self) -> None:
        self.app.sees_waiting = None
        self.work_out_again()

    async def action_amend(self) -> None:
        row = self.view.row_in(_SUSPECTS, "near-duplicates")
        if row is None:
            raise ReviewError("Move the cursor to a prompt first.")
        await self.app.do("amend", "prompt", row.key)


def _page(path: Path) -> list[Block]:
    from biosec_review.analysis.results import analyse
    from biosec_review.output.pages.soundness import soundness_blocks

    return soundness_blocks(analyse(path), _MOST_ROWS)


def _lists_suspects(block: Block) -> bool:
    return isinstance(block, Table) and block.id == _SUSPECTS


def _rows(block: Block) -> Sequence[Row]:
    return block.rows if isinstance(block, Table) else ()


def _cases(row: Row) -> tuple[int, ...]:
    return (row.cases and row.cases.case_ids) or ()


def _record_seen(rater: str, rows: Sequence[Row], study: Study) -> None:
    for row in rows:
        with study.writing_politely():
            reveal(study, rater, list(_cases(row)))


def _with_suspects(blocks: Sequence[Block], rows: Sequence[Row], missing: str) -> list[Block]:
    found: list[Block] = []
    for block in blocks:
        if isinstance(block, Section):
            found.append(replace(block, blocks=_with_suspects(block.blocks, rows, missing)))
        elif isinstance(block, Table) and block.id == _SUSPECTS:
            found += [replace(block, rows=rows), missing]
        else:
            found.append(block)
    return found
