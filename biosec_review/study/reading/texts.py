"""The texts that the search for causes reads. The data frames hold none."""

import json
from collections.abc import Iterator, Sequence

from biosec_review.study.records.endings.text_ends import without_reasoning
from biosec_review.study.storage.database import Study


def prompt_texts(study: Study, prompt_ids: Sequence[str]) -> list[str]:
    """Each prompt's text, which is empty where the study has none."""
    found = dict(
        study.tuples(
            """SELECT p.prompt_id, t.body FROM json_each(?) wanted
            CROSS JOIN prompts p ON p.prompt_id = wanted.value CROSS JOIN texts t ON t.id = p.text_id""",
            [json.dumps(list(prompt_ids))],
        )
    )
    return [found.get(prompt_id, "") for prompt_id in prompt_ids]


def last_answers(study: Study, case_ids: Sequence[int]) -> Iterator[str]:
    """What the model last said in each case, without its reasoning. It is empty where the study has no text."""
    rows = study.tuples(
        """SELECT t.body, t.turns FROM json_each(?) wanted
        LEFT JOIN cases c ON c.id = wanted.value LEFT JOIN texts t ON t.id = c.text_id ORDER BY wanted.key""",
        [json.dumps(list(case_ids))],
    )
    for body, turns in rows:
        yield without_reasoning(_last_turn(body, json.loads(turns)) if turns else body or "")


def _last_turn(body: str, turns: Sequence[tuple[int, str]]) -> str:
    """The assistant's last turn of a conversation, without the line that heads it."""
    ends = [*(start for start, _ in turns[1:]), len(body)]
    said = [body[start:end] for (start, role), end in zip(turns, ends, strict=True) if role == "assistant"]
    return said[-1].partition("\n")[2] if said else ""
