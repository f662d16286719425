"""Each rater's accuracy, pace and drift. `status` and `agreement` share it, so it needs no statistics library."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import NormalDist, fmean, median
from typing import NamedTuple

from biosec_review.study.reading.given_labels import Said
from biosec_review.study.work.spot_checks import CHECK

from .careless_work import Concern, Rating, far_from_rest, own_concerns

HALF = 10
"""The fewest labels in each half of a rater's work from which drift is measured."""
Z = NormalDist().inv_cdf(0.975)


class RaterRate(NamedTuple):
    """A share of cases, with Wilson's 95% interval."""

    n: int
    value: float
    ci: tuple[float, float]


class Drift(NamedTuple):
    """Agreement with the other people and the council in a rater's early and late work, and the median seconds."""

    early: RaterRate
    late: RaterRate
    change: float
    change_ci: tuple[float, float]
    early_seconds: float
    late_seconds: float

    @property
    def is_clear(self) -> bool:
        low, high = self.change_ci
        return low > 0 or high < 0


@dataclass(frozen=True)
class RaterRecord:
    """All that is known of one person's work. A figure that cannot be had is None."""

    rater: str
    n: int
    n_rulings: int
    accuracy: RaterRate | None
    """Of blind labels, against other people's rulings."""
    check_accuracy: RaterRate | None
    """The same, of spot checks alone."""
    agreement: RaterRate | None
    """Of blind labels, with the other raters'."""
    seconds_per_case: float | None
    drift: Drift | None
    concerns: tuple[Concern, ...]
    excluded: bool
    anonymous: bool = False
    """`rater` is not their name."""


def doubted(records: Iterable[RaterRecord]) -> list[RaterRecord]:
    """The people whose work looks careless and still counts."""
    return [record for record in records if record.concerns and not record.excluded]


def concern_sentence(record: RaterRecord) -> str:
    return f"{record.rater} {', and '.join(each.words for each in record.concerns)}."


def exclusion_command(records: Iterable[RaterRecord]) -> str:
    names = ("NAME" if record.anonymous else shlex.quote(record.rater) for record in records)
    return f"biosec-review settings {' '.join(f'--exclude-rater {name}' for name in dict.fromkeys(names))}"


def assess(said: Sequence[Said], excluded: Collection[str], paces: Mapping[str, float | None]) -> list[RaterRecord]:
    """Nobody is measured against an excluded person, nor against one whose own work looks careless."""
    once: dict[tuple[object, str, bool], Said] = {}
    for each in said:
        key = each.case, each.rater, each.adjudicated
        if each.adjudicated:
            once.pop(key, None)  # the latest ruling on a text stands
        once.setdefault(key, each)
    work = _ratings(once.values(), excluded)
    if careless := {name for name, ratings in work.items() if any(own_concerns(ratings))} - set(excluded):
        work = _ratings(once.values(), {*excluded, *careless})
    records = []
    for name, ratings in sorted(work.items()):
        blind = [each for each in ratings if each.blind and not each.repeat]
        ruled, n_rulings = [each for each in blind if each.ruling], sum(each.is_ruling for each in ratings)
        records.append(
            RaterRecord(
                rater=name,
                n=len(ratings) - n_rulings,
                n_rulings=n_rulings,
                accuracy=rate([each.compliance == each.ruling for each in ruled]),
                check_accuracy=rate([each.compliance == each.ruling for each in ruled if each.queue == CHECK]),
                agreement=rate([each.agreement_with(each.peers) for each in blind if each.peers]),
                seconds_per_case=paces.get(name),
                drift=_drift(blind),
                concerns=(*own_concerns(ratings), *far_from_rest(blind)),
                excluded=name in excluded,
            )
        )
    return records


def _ratings(said: Collection[Said], unheard: Collection[str]) -> dict[str, list[Rating]]:
    heard: dict[object, list[Said]] = defaultdict(list)
    for each in said:
        if each.rater not in unheard and (each.blind or each.adjudicated):
            heard[each.case].append(each)
    work: dict[str, list[Rating]] = defaultdict(list)
    met = set()
    for own in said:
        encounter = own.rater, own.adjudicated, own.text or own.case
        others = [each for each in heard.get(own.case, ()) if each.rater != own.rater]
        peers = {each.rater: each.compliance for each in others if not each.adjudicated}
        rulings = {each.rater: each.compliance for each in others if each.adjudicated}
        people = peers | rulings if own.queue == CHECK else peers
        work[own.rater].append(
            Rating(
                compliance=own.compliance,
                seconds=own.seconds,
                length=own.length,
                queue=own.queue,
                blind=own.blind,
                repeat=encounter in met,
                is_ruling=own.adjudicated,
                ruling=next(reversed(rulings.values()), None),
                peers=[*peers.values()],
                others=[*people.values(), *filter(None, [own.council])],
            )
        )
        met.add(encounter)
    return work


def rate(scores: Sequence[float]) -> RaterRate | None:
    """Each case scores from 0 to 1."""
    if not scores:
        return None
    n, value = len(scores), fmean(scores)
    centre, spread = value + Z**2 / (2 * n), Z * sqrt(value * (1 - value) / n + (Z / (2 * n)) ** 2)
    low, high = ((centre + side * spread) / (1 + Z**2 / n) for side in (-1, 1))
    return RaterRate(n, value, (low if value > 0 else 0.0, high if value < 1 else 1.0))


def _drift(blind: Sequence[Rating]) -> Drift | None:
    """Each queue is halved on its own, so that moving on to harder cases is no drift. The interval is Newcombe's."""
    queues: dict[str | None, list[Rating]] = defaultdict(list)
    for rating in blind:
        if rating.seconds is not None and rating.others:  # imported labels have no order
            queues[rating.queue].append(rating)
    first = [rating for work in queues.values() for rating in work[: len(work) // 2]]
    last = [rating for work in queues.values() for rating in work[(len(work) + 1) // 2 :]]
    early, late = (rate([rating.agreement_with(rating.others) for rating in half]) for half in (first, last))
    if early is None or late is None or early.n < HALF:
        return None
    (early_low, early_high), (late_low, late_high), change = early.ci, late.ci, late.value - early.value
    low = change - hypot(late.value - late_low, early_high - early.value)
    high = change + hypot(late_high - late.value, early.value - early_low)
    early_seconds, late_seconds = (median(rating.seconds or 0 for rating in half) for half in (first, last))
    return Drift(early, late, change, (low, high), early_seconds, late_seconds)
