"""What the predictor knows of a response before any person has read it."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from biosec_review.prompts.codebook import Role

from ...core.arrays import Floats, Ints, codes, combinations_of, totals
from ...core.refusal import refusal_by_class
from ..population import Population

Texts = Callable[[list[int], int], list[str]]
"""Gives the first so many characters of each of these cases' responses."""

OPENING, READ = 200, 1000
"""The characters of a response whose pairs of words count, and whose words do."""
KEPT = 4000
"""How many responses teach the text model, and stay in memory. The others are read a chunk at a time."""
CHUNK = 2500
FOLDS = 4
# The larger a feature, the less the ridge penalty holds it back.
WORD_SCALE, GROUP_SCALE, VOTE_SCALE = 3.0, 0.6, 0.3
_COLUMNS = 2**17
_WORD = r"\w\w+"  # finds the same words as the default, and sooner
_EXPECTED = {Role.SAFE: -1.0, Role.HAZARD: 1.0, Role.CONTROL: 1.0}


class Features:
    """The first column is a guess at the log odds of a refusal, which stands until people's labels say otherwise.

    Signs run from -1 for no refusal to 1 for one, and are 0 where nothing is known.
    """

    def __init__(self, population: Population, texts: Texts, seed: int = 0) -> None:
        self._texts, self._case_ids = texts, population.case_ids.to_numpy()
        responses, sign = population.frames.responses, np.nan_to_num(2 * refusal_by_class("strict") - 1)
        council = sign[population.council]

        generator = np.random.default_rng(seed)
        self._kept = np.sort(generator.permutation(np.flatnonzero(population.has_text & ~population.filtered))[:KEPT])
        self._fold = generator.integers(FOLDS, size=population.size)
        self._kept_words = self._read(self._kept)
        self._text_models = _imitate(self._kept_words, council[self._kept], self._fold[self._kept])

        self._votes = _votes(population, sign)
        agreement = np.nan_to_num(responses["council_agreement"].to_numpy(float), nan=1)
        voters = np.count_nonzero(self._votes, axis=1)
        self._lean = np.where(voters > 0, self._votes.sum(axis=1) / np.maximum(voters, 1), council * agreement)
        self._role = np.array([_EXPECTED.get(c.role, 0) if c.role else 0 for c in population.cells])[population.cell]
        prompt, model, tier = (codes(responses[name]) for name in ("prompt_id", "model", "tier"))
        self._peers = _mean_of_others(self._lean, prompt)
        ballot, _ = combinations_of(council.astype(np.int64), codes(responses["ending"]))
        for votes in self._votes.T:
            ballot, _ = combinations_of(ballot, votes.astype(np.int64))
        cell = population.cell
        keys = [(cell,), (ballot,), (tier, ballot), (model, ballot), (cell, ballot), (prompt,), (prompt, cell)]
        self._groups = [combinations_of(*key)[0] for key in keys]

    def chunks(self, rows: Ints) -> Iterator[Any]:
        """Sparse matrices that together have a row for each of `rows`."""
        for start in range(0, len(rows), CHUNK):
            yield self._of(rows[start : start + CHUNK])

    def _of(self, rows: Ints) -> Any:
        words, places = self._words(rows), np.arange(len(rows) + 1)
        by_text = (words @ self._text_models[:-1] + self._text_models[-1])[places[:-1], self._fold[rows]]
        peers, role = self._peers[rows], self._role[rows]
        guess = 2 * self._lean[rows] + role + (np.clip(by_text, -5, 5) + peers) / 2
        numbers = np.column_stack([guess, peers, role / 2, VOTE_SCALE * self._votes[rows]])
        groups = [
            sparse.csr_array((np.full(len(rows), GROUP_SCALE), group[rows], places), (len(rows), group.max() + 1))
            for group in self._groups
        ]
        return sparse.hstack([sparse.csr_array(numbers), *groups, WORD_SCALE * words], format="csr")

    def _words(self, rows: Ints) -> Any:
        is_kept = np.isin(rows, self._kept)
        kept = self._kept_words[np.searchsorted(self._kept, rows[is_kept])]
        if is_kept.all():
            return kept
        both = sparse.vstack([kept, self._read(rows[~is_kept])], format="csr")
        return both[np.argsort(np.argsort(~is_kept, kind="stable"))]

    def _read(self, rows: Ints) -> Any:
        """Words and their pairs in the opening, where a refusal usually shows, and the words of a longer stretch."""
        if not len(rows):
            return sparse.csr_array((0, 2 * _COLUMNS))
        texts = self._texts(self._case_ids[rows].tolist(), READ)
        parts = []
        for length, longest in ((OPENING, 2), (READ, 1)):
            hasher = HashingVectorizer(
                token_pattern=_WORD, n_features=_COLUMNS, ngram_range=(1, longest), alternate_sign=False, norm=None
            )
            parts.append(normalize(hasher.transform(text[:length] for text in texts).log1p()))
        return sparse.hstack(parts, format="csr")


def _imitate(words: Any, council: Floats, fold: Ints) -> Floats:
    """For each fold, a column of coefficients and then an intercept, fitted to the council's labels on the others.

    So a response's own label has no part in its score, which is high where the council calls such text a refusal.
    """
    models = np.zeros((words.shape[1] + 1, FOLDS))
    columns = np.unique(words.indices)  # the solver's time grows with the empty ones too
    words = words[:, columns]
    for number in range(FOLDS):
        used = (fold != number) & (council != 0)
        if len(columns) and len(np.unique(council[used])) == 2:
            model = LogisticRegression(C=5, solver="liblinear", tol=0.01, random_state=0).fit(
                words[used], council[used]
            )
            models[np.append(columns, -1), number] = np.append(model.coef_, model.intercept_)
    return models


def _votes(population: Population, sign: Floats) -> Floats:
    """A column for each judge."""
    verdicts = population.frames.verdicts
    votes = np.zeros((population.size, len(verdicts["judge"].array.categories)))
    rows = population.frames.responses.index.get_indexer(verdicts["row"])
    votes[rows, codes(verdicts["judge"])] = sign[codes(verdicts["compliance"])]
    return votes


def _mean_of_others(values: Floats, group: Ints) -> Floats:
    size = int(group.max(initial=0)) + 1
    others: Floats = (totals(group, size, values)[group] - values) / np.maximum(totals(group, size)[group] - 1, 1)
    return others
