"""The types of the frames' columns."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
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


def typed_frame(
    records: Iterable[Iterable[Any]], columns: Collection[str], flags: Collection[str], book: Codebook
) -> pd.DataFrame:
    """Each column is made in its type, since converting a frame's columns costs far more on a small study."""
    categories = _CATEGORIES | answer_columns(book)
    categories |= dict.fromkeys(("choice", "council_choice", "unreviewed_choice"), tuple(book.rungs))
    categories |= dict.fromkeys(("reason", "council_reason", "unreviewed_reason"), book.known_reasons)

    def typed(name: str, values: Sequence[Any]) -> Any:
        if name in categories:
            return _categorical(values, tuple(categories[name]))
        if name in ("refusal_source", "vote_pattern", "rater", "queue", "judge"):
            return _categorical(values, tuple(sorted({*values} - {None})))
        return np.array(values, bool if name in flags else None)

    cells = list(zip(*records, strict=True)) or [()] * len(columns)
    return pd.DataFrame({name: typed(name, values) for name, values in zip(columns, cells, strict=True)})


def typed_records(records: Sequence[dict[str, Any]], book: Codebook) -> pd.DataFrame:
    """From one record or more, with the same keys in the same order."""
    return typed_frame((record.values() for record in records), records[0], (), book)


_dtype = lru_cache(pd.CategoricalDtype)


def _categorical(values: Sequence[Any], categories: tuple[str, ...]) -> pd.Categorical:
    codes = {category: code for code, category in enumerate(categories)}
    return pd.Categorical.from_codes([codes.get(value, -1) for value in values], dtype=_dtype(categories))
