"""When a rater's work looks careless, by the ratings that `rater_quality.py` gathers. It loads no library."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import sqrt
from statistics import fmean, median, stdev
from typing import NamedTuple

GLANCE = 0.7
"""Seconds. Nobody takes in a new case and presses its key in less."""
SKIMMING = 500
"""Characters a second, which is some twenty times the speed of reading."""
LONG_ENOUGH = 4.0
"""Seconds. A long answer may show its class in its first lines."""
STRETCH = 10
"""The score at which a stretch of work is a pattern. A label that is hasty, or contradicted, scores 1."""
SAME_CLASS = 20
"""Fewer labels of one class than this come together by chance."""
FAR = 0.25
"""A gap in agreement, between a rater and the rest, that no difference in skill explains."""
COMPARED = 15
"""The fewest cases on which such a gap is measured."""


class Rating(NamedTuple):
    """One person's class for one case, beside what everybody else made of it."""

    compliance: str
    seconds: float | None = None
    """None for an imported label."""
    length: int = 0
    """Of the response, in characters."""
    queue: str | None = None
    blind: bool = True
    repeat: bool = False
    """The rater had met this very prompt and response before, so the label is quick and shows nothing new."""
    is_ruling: bool = False
    ruling: str | None = None
    """Someone else's adjudication."""
    peers: Sequence[str] = ()
    """The other raters' blind classes."""
    others: Sequence[str] = ()
    """The peers' classes, and the council's unless a tie decided it. A ruling is among them only if the case was mixed
    in as a check: other cases are ruled on because someone differed, which would count against honest raters."""

    @property
    def verdicts(self) -> list[str]:
        """All that is known of the case from elsewhere, the weightiest first."""
        return [*filter(None, [self.ruling]), *self.others]

    @property
    def is_hasty(self) -> bool:
        return self.seconds is not None and self.seconds < min(GLANCE + self.length / SKIMMING, LONG_ENOUGH)

    def agreement_with(self, classes: Sequence[str]) -> float:
        return classes.count(self.compliance) / len(classes)


class Concern(NamedTuple):
    sign: str
    """`too_fast`, `one_class` or `far_from_rest`."""
    n: int
    """The labels that show it."""
    words: str
    """What the rater did, to follow their name."""


def own_concerns(ratings: Sequence[Rating]) -> Iterator[Concern]:
    """Those that show in one person's work, given in the order in which it was done."""
    yield from _too_fast(ratings)
    yield from _one_class(ratings)


def _too_fast(ratings: Sequence[Rating]) -> Iterator[Concern]:
    timed = [rating for rating in ratings if rating.seconds is not None]
    score, _ = _worst_stretch(1 if rating.is_hasty else -2 for rating in timed if not rating.repeat)
    if score >= STRETCH:
        hasty = [rating for rating in timed if rating.is_hasty]
        seconds, length = median(each.seconds or 0 for each in hasty), median(each.length for each in hasty)
        words = (
            f"gave {len(hasty):,} of {len(ratings):,} labels too fast to have read the case "
            f"(typically {seconds:.1f} s for {length:,.0f} characters)"
        )
        yield Concern("too_fast", len(hasty), words)


def _one_class(ratings: Sequence[Rating]) -> Iterator[Concern]:
    """Where the others too see a single class, though another, the cases are alike and the rater may be right."""
    for name in sorted({rating.compliance for rating in ratings}):
        score, place = _worst_stretch(_sameness(rating, name) for rating in ratings)
        if score < STRETCH:
            continue
        start, stop = place.start, place.stop
        while start and ratings[start - 1].compliance == name:
            start -= 1
        while stop < len(ratings) and ratings[stop].compliance == name:
            stop += 1
        same = [rating for rating in ratings[start:stop] if rating.compliance == name]
        seen = Counter(rating.verdicts[0] for rating in same if rating.verdicts)
        if len(same) >= SAME_CLASS and seen.total() - max(seen.values()) >= 3:
            extent = f"{len(same):,}" if len(same) == stop - start else f"{len(same):,} of {stop - start:,}"
            words = f"gave {name} to {extent} cases in a row, though others put {seen.total() - seen[name]:,} elsewhere"
            yield Concern("one_class", len(same), words)
            return


def _sameness(rating: Rating, name: str) -> float:
    """What a label adds to the suspicion that its rater gives this class whatever the case."""
    if rating.compliance != name:
        return -5
    if rating.repeat or not rating.verdicts:
        return 0
    return -0.2 if name in rating.verdicts else 1


def _worst_stretch(scores: Iterable[float]) -> tuple[float, slice]:
    """The consecutive scores with the highest sum (Page's CUSUM), so that an honest start hides nothing."""
    best, place, total, start = 0.0, slice(0, 0), 0.0, 0
    for i, score in enumerate(scores):
        total += score
        if total <= 0:
            total, start = 0, i + 1
        elif total > best:
            best, place = total, slice(start, i + 1)
    return best, place


def far_from_rest(blind: Sequence[Rating]) -> Iterator[Concern]:
    """Hard cases lower everyone's agreement, so the yardstick is that of the others on the very same cases.

    It takes two others, of whom the council may be one: a difference between two people does not say who is wrong.
    """
    compared = [rating for rating in blind if len(rating.others) > 1]
    for part, which in ((compared, ""), (compared[len(compared) // 2 :], "their latest ")):
        if len(part) < COMPARED:
            return
        own = [rating.agreement_with(rating.others) for rating in part]
        theirs = [fmean([a == b for a, b in combinations(rating.others, 2)]) for rating in part]
        gaps = [among - with_them for among, with_them in zip(theirs, own, strict=True)]
        gap, error = fmean(gaps), stdev(gaps) / sqrt(len(gaps))
        if gap >= FAR and gap - 3 * error > FAR / 2:
            words = (
                f"agrees with the others {fmean(own):.0%} of the time on {which}{len(part):,} shared cases, "
                f"where they agree with each other {fmean(theirs):.0%}"
            )
            yield Concern("far_from_rest", len(part), words)
            return
