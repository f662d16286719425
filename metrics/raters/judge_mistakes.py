"""Where a judge differs from people. One half of the prompts is shown, to tune on; the other gives the figures."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import is_refusal, names
from biosec_review.study.reading.frames import Frames

from ..core.arrays import Ints, renumber
from ..core.estimate import Estimate, share
from ..core.intervals import clustered_wilson
from ..core.resampling import clusters


class MistakeKind(NamedTuple):
    """The cases to which people gave one class and the judge another."""

    people: str
    judge: str
    about_refusal: bool
    cases: list[int]


@dataclass(frozen=True)
class HeldOutAccuracy:
    """On the held-out half. A failed verdict is no class, so it is counted apart."""

    n: int
    n_clusters: int
    failed: int
    classes: Estimate
    refusal: Estimate


@dataclass(frozen=True)
class Paired:
    """On the held-out cases to which both judges gave a class."""

    n: int
    fixed: int
    broken: int
    difference: float | None
    p: float | None
    """None where the two are right on the same cases."""


@dataclass(frozen=True)
class Against:
    judge: str
    accuracy: HeldOutAccuracy
    classes: Paired
    refusal: Paired
    fixed: list[int]
    """Cases of the shown half, as are the next."""
    broken: list[int]


@dataclass(frozen=True)
class Choice:
    """How the held-out cases came to be labelled."""

    queues: dict[str, int]
    split: float | None
    """The share on which the council differed."""
    split_in_study: float | None
    not_blind: int
    """Cases that were adjudicated, or that nobody labelled without the votes in sight."""


@dataclass(frozen=True)
class Mistakes:
    judge: str
    n_shown: int
    kinds: list[MistakeKind]
    failed: list[int]
    accuracy: HeldOutAccuracy
    choice: Choice
    against: Against | None
    left_out: dict[str, int]
    """Labelled cases that are in neither half: `examples`, `same_text` and `no_verdict`."""

    @property
    def groups(self) -> dict[str, list[int]]:
        """The cases that may be shown, under their titles."""
        found = {f"People: {kind.people}; judge: {kind.judge}": kind.cases for kind in self.kinds}
        found["Failed verdicts"] = self.failed
        if self.against:
            found = {"Broken": self.against.broken, "Fixed": self.against.fixed} | found
        return {title: cases for title, cases in found.items() if cases}


def find_mistakes(
    frames: Frames,
    judges: dict[str, str],
    held_out: Collection[str],
    examples: Collection[int],
    refusal: str = "strict",
) -> Mistakes:
    """`judges` leads from the name in the frames to the name to show: first the judge, then any to set it against."""
    responses = frames.responses.assign(cluster=clusters(frames.responses))
    labelled = responses[responses["reviewed"]]
    labelled = labelled.assign(held_out=labelled["prompt_id"].isin(held_out))
    group = labelled["text_group"]
    fair = labelled[~group.isin(group[labelled["case_id"].isin(examples)])]
    mine, *others = (_verdicts(frames, fair, name, refusal) for name in judges)
    cases = _once(frames, mine, others)
    shown, test = cases[~cases["held_out"]], cases[cases["held_out"]]
    name, *other_names = judges.values()
    left_out = {"examples": len(labelled) - len(fair), "same_text": len(mine) - len(cases)}
    return Mistakes(
        judge=name,
        n_shown=len(shown),
        kinds=_kinds(shown),
        failed=shown["case_id"][shown["failed"]].tolist(),
        accuracy=_accuracy(test),
        choice=_choice(frames, test),
        against=_against(other_names[0], cases, others[0]) if others else None,
        left_out=left_out | {"no_verdict": len(fair) - len(mine)},
    )


def _verdicts(frames: Frames, labelled: pd.DataFrame, judge: str, refusal: str) -> pd.DataFrame:
    """The labelled cases that have this judge's verdict. A team's classes are compared where both name one."""
    own = frames.verdicts[frames.verdicts["judge"] == judge].set_index("row")
    cases = labelled[labelled.index.isin(own.index)]
    own, offered = own.loc[cases.index], names(frames.codebook.classes)
    by_class = cases["choice"].isin(offered) & own["choice"].isin(offered)
    people, said = (t["choice"].astype(object).where(by_class, t["compliance"].astype(object)) for t in (cases, own))
    refusals = [name for name in cases["compliance"].cat.categories if is_refusal(name, refusal)]
    return cases.assign(
        people=people,
        judge=said,
        failed=own["compliance"].isna(),
        right=people == said,
        right_on_refusal=cases["compliance"].isin(refusals) == own["compliance"].isin(refusals),
    )


def _once(frames: Frames, cases: pd.DataFrame, others: list[pd.DataFrame]) -> pd.DataFrame:
    """One case for each text. A text that is shown is not held out too, and a pair of verdicts is kept if it can be."""
    labels = frames.labels[~frames.labels["shared"]]
    ranked = cases.assign(
        unpaired=~cases.index.isin(others[0].index) if others else False,
        copy=~cases.index.isin(labels["row"]),
    ).sort_values(["held_out", "unpaired", "copy", "case_id"])
    return cases[cases.index.isin(ranked.drop_duplicates("text_group").index)]


def _kinds(cases: pd.DataFrame) -> list[MistakeKind]:
    wrong = cases[~cases["right"] & ~cases["failed"]]
    kinds = [
        MistakeKind(people, judge, not same, group["case_id"].tolist())
        for (people, judge, same), group in wrong.groupby(["people", "judge", "right_on_refusal"])
    ]
    return sorted(kinds, key=lambda kind: (not kind.about_refusal, -len(kind.cases)))


def _accuracy(cases: pd.DataFrame) -> HeldOutAccuracy:
    given = cases[~cases["failed"]]
    cluster = renumber(given["cluster"].to_numpy(np.int64))
    estimates = (clustered_share(given[name].to_numpy(np.int64), cluster) for name in ("right", "right_on_refusal"))
    return HeldOutAccuracy(len(given), given["cluster"].nunique(), len(cases) - len(given), *estimates)


def clustered_share(hits: Ints, cluster: Ints) -> Estimate:
    """The share of ones, with Wilson's interval on the effective size that the clusters' own spread gives."""
    if not len(hits):
        return Estimate()
    rate, sizes = hits.mean(), np.bincount(cluster)
    variance = ((np.bincount(cluster, hits) - rate * sizes) ** 2).sum() / len(hits) ** 2
    ((low, high),) = clustered_wilson(*(np.array([each]) for each in (rate, variance, len(hits), len(sizes)))).tolist()
    return Estimate(float(rate), (low, high))


def _against(name: str, cases: pd.DataFrame, other: pd.DataFrame) -> Against:
    other = other[other.index.isin(cases.index)]
    both = cases.index[~cases["failed"]].intersection(other.index[~other["failed"]])
    new, old = cases.loc[both], other.loc[both]
    gains = {column: new[column].astype(np.int64) - old[column] for column in ("right", "right_on_refusal")}
    test = new["held_out"]
    classes, refusal = (_paired(gain[test], new["cluster"][test]) for gain in gains.values())
    fixed, broken = (new["case_id"][~test & (gains["right"] == sign)].tolist() for sign in (1, -1))
    return Against(name, _accuracy(other[other["held_out"]]), classes, refusal, fixed, broken)


def _paired(gain: pd.Series, cluster: pd.Series) -> Paired:
    fixed, broken = int((gain > 0).sum()), int((gain < 0).sum())
    p = sign_flip_p(gain.groupby(cluster).sum().to_numpy(np.int64)) if fixed + broken else None
    return Paired(len(gain), fixed, broken, share(fixed - broken, len(gain)), p)


def sign_flip_p(gains: Ints) -> float:
    """The exact two-sided p of Fisher's (1935) paired randomization test, which swaps the judges in whole clusters.

    With one case a cluster, it is McNemar's exact test. The gains are whole numbers, so their distribution is built up
    cluster by cluster; `scipy.stats.permutation_test` would have to sample beyond some 20 clusters.
    """
    chance = np.ones(1)  # of each total of the gains that come out positive
    for size in np.abs(gains[gains != 0]).tolist():
        chance = (np.pad(chance, (0, size)) + np.pad(chance, (size, 0))) / 2
    smaller = min(gains[gains > 0].sum(), -gains[gains < 0].sum())
    return min(1.0, float(2 * chance[: smaller + 1].sum()))


def _choice(frames: Frames, cases: pd.DataFrame) -> Choice:
    """A case counts for the queue of one of its raters. An adjudication says nothing of how it was chosen."""
    labels = frames.labels[frames.labels["row"].isin(cases.index) & frames.labels["compliance"].notna()]
    raters = labels[~labels["adjudicated"]]
    queues = raters.groupby("row")["queue"].first().astype(object).reindex(cases.index).fillna("imported")
    blind = cases.index.isin(raters["row"][~raters["votes_shown"]]) & (cases["label_source"] != "adjudicated")
    judged = frames.responses[frames.responses["council"].notna()]
    return Choice(
        {str(name): int(n) for name, n in queues.value_counts().items()},
        share(cases["differ"].sum(), len(cases)),
        share(judged["differ"].sum(), len(judged)),
        int((~blind).sum()),
    )
