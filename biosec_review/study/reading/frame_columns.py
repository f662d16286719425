"""The types of the frames' columns."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from biosec_review.prompts.codebook import BUILT_IN, CLASSES, CONTENT_CODES, Codebook, names
from biosec_review.study.records import label_rules
from biosec_review.study.records.endings.rule import Ending

_CATEGORIES = {
    **dict.fromkeys(("compliance", "council", "council_other_way", "unreviewed", "unreviewed_other_way"), CLASSES),
    "ending": [ending.value for ending in Ending],
    **dict.fromkeys(("label_source", "unreviewed_source"), label_rules.LABEL_SOURCES),
}


def answer_column(question: str) -> str:
    """The frames' column for a question. A team's are set apart, so that none can take another column's name."""
    return question if question in CONTENT_CODES else f"answer:{question}"


def answer_columns(book: Codebook) -> dict[str, tuple[str, ...]]:
    """Each with its choices."""
    return {answer_column(each.name): names(each.choices) for each in BUILT_IN.questions + book.own_questions}


def typed(frame: pd.DataFrame, book: Codebook) -> pd.DataFrame:
    categories = _CATEGORIES | answer_columns(book)
    categories |= dict.fromkeys(("choice", "council_choice", "unreviewed_choice"), tuple(book.rungs))
    categories |= dict.fromkeys(("reason", "council_reason", "unreviewed_reason"), book.known_reasons)
    for name in frame.columns:
        if name in categories:
            frame[name] = pd.Categorical(frame[name], categories=categories[name])
        elif name in ("refusal_source", "vote_pattern", "rater", "queue", "judge"):
            frame[name] = frame[name].astype("category")
    return frame


def typed_frame(
    records: Iterable[tuple[Any, ...]], columns: Sequence[str], flags: Sequence[str], book: Codebook
) -> pd.DataFrame:
    return typed(pd.DataFrame(list(records), columns=columns).astype(dict.fromkeys(flags, bool)), book)
