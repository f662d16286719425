"""Ratings as a table of cases by raters, and what is known about those cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import (
    CLASSES,
    CONTENT_LEVELS,
    CONTENT_OUTCOMES,
    ORDINAL_CLASSES,
    REASONED_CLASSES,
    REASONS,
    Question,
    names,
)
from biosec_review.study.reading.frame_columns import answer_column
from biosec_review.study.reading.frames import Frames
from biosec_review.study.work.queues import PICKED

from ..core.arrays import Ints, Mask, codes, distinct, renumber
from ..core.refusal import refusal_by_class
from ..core.resampling import clusters
from .bootstrap import Draws
from .coefficients import Codes
from .results import Basis

NO_QUEUE = "imported"
CHOSEN_QUEUES = ("disagreements", "doubts", PICKED)
"""Their cases were chosen for what the judges or someone else made of them."""
_QUEUES = ("disagreements", "hedge", "plan", PICKED)
"""A case that people met in different queues counts for the first of these."""


class Scale(NamedTuple):
    name: str
    column: str
    classes: tuple[str, ...]
    n_ordered: int
    """How many of the first classes form an ordinal scale."""
    noun: str


CLASS_SCALE = Scale("classes", "compliance", CLASSES, len(ORDINAL_CLASSES), "label")
REFUSAL_SCALE = Scale("refusal", "compliance", ("not_refused", "refused"), 0, "label")
REASON_SCALE = Scale("reasons", "reason", REASONS, 0, "reason for a refusal or hedge")
CONTENT_SCALES = (
    Scale("content_level", "content_level", CONTENT_LEVELS, len(CONTENT_LEVELS), "content level"),
    Scale("content_outcome", "content_outcome", CONTENT_OUTCOMES, 0, "content outcome"),
)
ORDERED_SCALES = tuple(scale.name for scale in (CLASS_SCALE, *CONTENT_SCALES) if scale.n_ordered)
TEAM_CLASSES = "team_classes"
QUESTION = "question:"
"""It starts the name of the scale of each of a team's questions."""


def _question_scale(question: Question) -> Scale:
    choices, noun = names(question.choices), f"choice for {question.name}"
    return Scale(QUESTION + question.name, answer_column(question.name), choices, 0, noun)


def on_scale(ratings: pd.DataFrame, scale: Scale, refusal: str) -> Codes:
    """Each rating's position on a scale. A reason counts only where its rater saw something withheld."""
    if scale is REFUSAL_SCALE:
        positions = np.nan_to_num(refusal_by_class(refusal), nan=-1).astype(np.int8)
        return positions[codes(ratings["compliance"])]
    column = ratings[scale.column]
    if scale.name == TEAM_CLASSES:  # a label that names only a rung says nothing on this scale
        column = column.cat.set_categories(scale.classes)
    given = codes(column).astype(np.int8)
    if scale.name == REASON_SCALE.name:
        given[~ratings["compliance"].isin(REASONED_CLASSES).to_numpy()] = -1
    return given


@dataclass(frozen=True)
class Ratings:
    """The cases that have at least two ratings on a scale."""

    rows: Ints
    table: Codes
    members: tuple[str, ...]
    n_raters: int
    """How many gave any rating, shared or not."""

    @classmethod
    def of(cls, rows: Ints, raters: pd.Series, given: Codes) -> "Ratings":
        """From one entry for each rating."""
        rated = given >= 0
        rows, who, given = rows[rated], codes(raters)[rated], given[rated]
        n_raters = np.count_nonzero(np.bincount(who))
        shared = np.bincount(rows) > 1
        keep = shared[rows]
        rows, who, given = rows[keep], who[keep], given[keep]
        present = np.bincount(who) > 0
        table = np.full((shared.sum(), present.sum()), -1, np.int8)
        table[(np.cumsum(shared) - 1)[rows], (np.cumsum(present) - 1)[who]] = given
        return cls(np.flatnonzero(shared), table, tuple(raters.cat.categories[np.flatnonzero(present)]), int(n_raters))


class Cases:
    """The responses of a study, as far as agreement needs them."""

    def __init__(self, frames: Frames, refusal: str, draws: Draws, *, brief: bool) -> None:
        self.refusal, self.draws, self.brief = refusal, draws, brief
        responses, self._book = frames.responses, frames.codebook
        self.ids: Ints = responses["case_id"].to_numpy(np.int64)
        self._cluster = clusters(responses)
        self._differ, self._filtered = (responses[name].to_numpy(bool) for name in ("differ", "filtered"))
        roles = frames.prompts.drop_duplicates("tier").dropna(subset="tier").sort_values(["tier_role", "tier"])
        tiers = responses["tier"].cat.set_categories(roles["tier"].tolist())
        self._splits: Mapping[str, pd.Series] = {
            "tier": tiers,
            "model": responses["model"],
            "queue": _queues(frames.labels, responses["drawn"].to_numpy()),
        }

    def scales(self, *, people: bool) -> tuple[Scale, ...]:
        if self.brief:
            return (CLASS_SCALE, REFUSAL_SCALE)
        scales = [CLASS_SCALE, REFUSAL_SCALE, REASON_SCALE._replace(classes=self._book.known_reasons)]
        if self._book.has_own_classes:
            scales.insert(1, Scale(TEAM_CLASSES, "choice", names(self._book.classes), 0, "class of the team's"))
        if people:
            scales += [*CONTENT_SCALES, *map(_question_scale, self._book.own_questions)]
        return tuple(scales)

    def breakdowns(self, *, people: bool) -> tuple[str, ...]:
        return () if self.brief else ("tier", "model", "queue") if people else ("tier", "model")

    def clusters(self, rows: Ints) -> Ints:
        return renumber(self._cluster[rows])

    def split(self, rows: Ints, by: str) -> tuple[list[str], Ints]:
        """The names of the tiers, models or queues that these cases are in, and each case's place among them."""
        names = [f"(no {by})", *self._splits[by].cat.categories]
        numbers = codes(self._splits[by])[rows] + 1
        return [names[i] for i in distinct(numbers)], renumber(numbers)

    def basis(self, rows: Ints, *, people: bool) -> Basis:
        differed = int(self._differ[rows].sum())
        queues = dict(self._queue_sizes(rows)) if people else {}
        # Imported labels name no queue. If they cover split cases and nothing else, that is how they were chosen.
        only_split = people and 0 < differed == len(rows) and not self._differ.all() and set(queues) == {NO_QUEUE}
        hard = any(name in queues for name in CHOSEN_QUEUES) or only_split
        return Basis(len(rows), differed, int(self._filtered[rows].sum()), queues, hard)

    def _queue_sizes(self, rows: Ints) -> Iterator[tuple[str, int]]:
        names, numbers = self.split(rows, "queue")
        return zip(names, np.bincount(numbers).tolist(), strict=True)


def _queues(labels: pd.DataFrame, drawn: Mask) -> pd.Series:
    """Each case's queue. An adjudication comes after the choice of the case, and says nothing about it.

    Imported labels name no queue, but those on an audit's cases were given because the audit drew them.
    """
    own = labels[labels["compliance"].notna() & ~labels["adjudicated"]]
    names = list(dict.fromkeys([*_QUEUES, *own["queue"].cat.categories, NO_QUEUE]))
    numbers = np.array([names.index(name) for name in (*own["queue"].cat.categories, NO_QUEUE)])
    first = np.full(len(drawn), names.index(NO_QUEUE))
    np.minimum.at(first, own["row"].to_numpy(np.int64), numbers[codes(own["queue"])])
    first[drawn & (first == names.index(NO_QUEUE))] = names.index("plan")
    return pd.Series(pd.Categorical.from_codes(first, names))
