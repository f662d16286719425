"""The slices that the search tries: each value of an attribute, and each word or phrase of the safe prompts."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.spellings import plain_text

from ..core.arrays import Ints, Mask
from ..core.names import free_text

ReadPrompts = Callable[[Sequence[str]], list[str]]
"""Gives the text of each prompt with these ids, which is empty where there is none."""

LEAST_PROMPTS = 3
"""A slice has at least this many prompts, and leaves at least this many in the rest of its tier."""
LONGEST_PHRASE = 3
WORD = r"\w+(?:['’]\w+)*"
_DESIGN = ("tier", "tier_role", "bundle")
"""These say what is shuffled with what, and so are no slices."""


class SliceKind(StrEnum):
    ATTRIBUTE = "attribute"
    WORDS = "words"


class Trait(NamedTuple):
    """What the prompts of a slice have in common."""

    kind: SliceKind
    name: str
    """The attribute's name, or else `word` or `phrase`."""
    value: str
    is_text: bool
    """It is taken only from safe prompts, and leaves the study only when text is asked for."""


class Candidates(NamedTuple):
    traits: list[Trait]
    members: sparse.csr_array
    """A row for each prompt and a column for each trait, with 1 where the prompt has the trait."""
    has_text: Mask
    """The prompts whose words were read."""


def candidates(prompts: pd.DataFrame, read: ReadPrompts) -> Candidates:
    """`prompts` is the frame of that name. Only the text of safe prompts is ever read."""
    safe = (prompts["tier_role"] == Role.SAFE).to_numpy()
    texts = np.full(len(prompts), "", object)
    texts[safe] = read(list(prompts.index[safe]))
    parts = [*_attributes(prompts, safe), _words(list(texts))]
    members = sparse.csr_array(sparse.hstack([columns for _, columns in parts], dtype=np.float64))
    return Candidates([trait for traits, _ in parts for trait in traits], members, texts != "")


def _attributes(prompts: pd.DataFrame, safe: Mask) -> Iterator[tuple[list[Trait], sparse.csr_array]]:
    """An attribute may really be free text, such as a second copy of the prompt. Its values are then text too."""
    for name in sorted(set(prompts.columns) - set(_DESIGN)):
        place, values = pd.factorize(prompts[name].astype(object), sort=True)
        text = free_text(prompts[name])
        traits = [Trait(SliceKind.ATTRIBUTE, name, str(v), str(v) in text) for v in values]
        is_text = np.array([*(trait.is_text for trait in traits), False])[place]
        rows: Ints = np.flatnonzero((place >= 0) & (safe | ~is_text))
        yield traits, sparse.csr_array((np.ones(len(rows)), (rows, place[rows])), (len(prompts), len(values)))


def _words(texts: list[str]) -> tuple[list[Trait], sparse.csr_array]:
    nothing = sparse.csr_array((len(texts), 0))
    if not any(texts):
        return [], nothing
    from sklearn.feature_extraction.text import CountVectorizer

    vectorizer = CountVectorizer(token_pattern=WORD, ngram_range=(1, LONGEST_PHRASE), min_df=LEAST_PROMPTS, binary=True)
    try:
        members = vectorizer.fit_transform(plain_text(text).replace("’", "'") for text in texts)
    except ValueError:  # no word is in enough prompts
        return [], nothing
    phrases = vectorizer.get_feature_names_out()
    return [Trait(SliceKind.WORDS, "phrase" if " " in each else "word", each, True) for each in phrases], members
