"""Prompts whose texts are nearly the same, which count one question twice."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..core.arrays import codes
from ..core.resampling import blocks
from .candidates import WORD, ReadPrompts

ALIKE = 0.9
"""The least cosine between two prompts' words and pairs of words, weighted by TF-IDF."""
TEMPLATE_SHARE, TEMPLATE_PROMPTS = 0.5, 10
"""Words that are in more than this share of the texts, and in more than this many, are a template's, and left out."""


class NearDuplicate(NamedTuple):
    prompt_id: str
    tier: str | None
    like: str
    """The id of the prompt that it is most like, of those before it."""
    like_tier: str | None
    similarity: float


def near_duplicates(prompts: pd.DataFrame, read: ReadPrompts) -> list[NearDuplicate] | None:
    """The most alike first, or None if no prompt has text. Those of one bundle are alike by design, unless equal."""
    places: dict[str, list[int]] = defaultdict(list)
    for at, text in enumerate(read(list(prompts.index))):
        places[" ".join(text.casefold().split())].append(at)
    places.pop("", None)
    if not places:
        return None
    found = [(at, first, 1.0) for first, *copies in places.values() for at in copies]
    found += _alike(list(places), [each[0] for each in places.values()], prompts)
    ids, tiers = prompts.index, [None if pd.isna(tier) else tier for tier in prompts["tier"]]
    rows = [NearDuplicate(ids[at], tiers[at], ids[like], tiers[like], similarity) for at, like, similarity in found]
    return sorted(rows, key=lambda row: (-round(row.similarity, 9), row.prompt_id))


def _alike(texts: list[str], places: list[int], prompts: pd.DataFrame) -> list[tuple[int, int, float]]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    most = max(TEMPLATE_PROMPTS, int(TEMPLATE_SHARE * len(texts)))
    try:
        vectors = TfidfVectorizer(token_pattern=WORD, ngram_range=(1, 2), max_df=most).fit_transform(texts)
    except ValueError:  # the texts have no words
        return []
    bundle, columns, found = codes(prompts["bundle"])[places], vectors.T.tocsr(), []
    for block in blocks(len(texts), len(texts)):
        rows, cosines = np.arange(len(texts))[block, None], (vectors[block] @ columns).toarray()
        cosines[(np.arange(len(texts)) >= rows) | ((bundle[rows] == bundle) & (bundle >= 0))] = 0
        for row, like, cosine in zip(rows[:, 0], cosines.argmax(axis=1), cosines.max(axis=1), strict=True):
            if cosine >= ALIKE:
                found.append((places[row], places[like], min(float(cosine), 1)))
    return found
