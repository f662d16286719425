"""Different things under one id. `--replace` would keep one and lose the other, so the advice is to part them."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.study.intake import Rows
from biosec_review.study.intake.names import REPLACE_HINT
from biosec_review.study.records.identity import Key
from biosec_review.text import one_line

from ..formats.table import SourceTable
from ..report import FileReport
from ..tools.inspect_ai.log import TASK_SAMPLE
from .prompt_texts import wordings

PART_TASKS = f"Keep the tasks apart with --map prompt_id={TASK_SAMPLE}"
SAME_INPUT = "If solvers put the same input in other words, add --map prompt_text=input"
FROM_TEXT = "With --ignore-column prompt_id, the ids are made from the text"


def for_tasks(problems: Sequence[str], logs: Sequence[str], numbered: Sequence[str]) -> list[str]:
    """A study does not know which task its prompts came from, so a file that contradicts it may be another task's.

    `numbered` are the files of the other tools, most of which count their prompts from 0.
    """
    of_log = f"Is this another task? {PART_TASKS}. {SAME_INPUT}. Only a correction of the task calls for --replace."
    of_tool = f"Is this another task, or a changed list of prompts? {FROM_TEXT}. Only a correction calls for --replace."

    def advised(problem: str) -> str:
        if problem.startswith(tuple(f"{name}, " for name in logs)):
            return problem.replace(REPLACE_HINT, of_log)
        is_of_prompt = ": prompt " in problem and ", model " not in problem
        if is_of_prompt and problem.startswith(tuple(f"{name}, " for name in numbered)):
            return problem.replace(REPLACE_HINT, of_tool)
        return problem

    return list(map(advised, problems))


def for_other_ids(problems: Sequence[str], file: FileReport, moved: tuple[str, str], is_mapped: bool) -> list[str]:
    """One problem in the place of all the conflicts of a file that numbers known prompts in another way."""
    conflicts = [each for each in problems if each.startswith(f"{file.name}, ") and ": prompt " in each]
    if not conflicts or "prompt_id" not in file.taken:
        return list(problems)
    here, there = (one_line(name, 100) for name in moved)
    flag = f"--ignore-column {one_line(shlex.quote(file.taken['prompt_id']))}"
    problem = (
        f"{conflicts[0].partition(': prompt ')[0]}: the same prompts have other ids in this file: its prompt {here} "
        f"has the text of prompt {there}. To match them by their text, add {flag}"
        f"{', and leave out the --map of prompt_id' if is_mapped else ''}."
    )
    return [problem, *(each for each in problems if each not in conflicts)]


class _Wording(NamedTuple):
    """A prompt's text, and where it was read."""

    text_hash: int
    source: str
    unit: str
    line: int
    task: str | None


class Collisions:
    """Compares the files of one import. A file that collides is read no further, since its other rows would too."""

    def __init__(self, replace: bool) -> None:
        self._replace = replace
        self._prompts: dict[str, _Wording] = {}
        self._tasks: dict[Key, tuple[str, str]] = {}
        """The task and the file of each response."""

    def check(self, table: SourceTable, rows: Rows) -> int:
        """Gives the number of prompts whose text overrides that of an earlier file."""
        if rows.kind == "responses" and table.task:
            self._check_responses(table.task, rows)
        return self._check_prompts(table, rows) if rows.kind == "prompts" else 0

    def _check_prompts(self, table: SourceTable, rows: Rows) -> int:
        task, overridden = table.task, 0
        for line, name, wording in wordings(rows):
            own = _Wording(wording, rows.source, rows.unit, line, task)
            earlier = self._prompts.get(name, own)
            self._prompts[name] = own
            if earlier.text_hash == own.text_hash or earlier.source == own.source:
                continue
            two_tasks = bool(task and earlier.task and task != earlier.task)
            if two_tasks or not self._replace:
                advice = "If they are two prompts, give each its own prompt_id; if one, import only its right wording"
                if table.tool and not task:
                    advice = f"{advice}. {FROM_TEXT}"
                if task and earlier.task:
                    advice = f"{PART_TASKS}. {SAME_INPUT}" if two_tasks else f"{advice}. {SAME_INPUT}"
                raise ReviewError(
                    f"{rows.where(line)}: prompt {one_line(name, 100)}: prompt_text differs from that in "
                    f"{earlier.source}, {earlier.unit} {earlier.line}. {advice}."
                )
            overridden += 1
        return overridden

    def _check_responses(self, task: str, rows: Rows) -> None:
        keys = map(Key, *map(rows.column, Key._fields))
        for line, key in zip(rows.lines, keys, strict=True):
            other_task, source = self._tasks.setdefault(key, (task, rows.source))
            if other_task != task:
                raise ReviewError(
                    f"{rows.where(line)}: the task in {source} has a sample {one_line(key.prompt_id, 100)} too. "
                    f"{PART_TASKS} or, if they put the same prompts in two ways, with --map harness=task."
                )
