"""Simulated raters, honest and careless, and how often the `rater` check names them."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from biosec_review.metrics.raters.rater_quality import RaterRecord, Said, assess
from biosec_review.prompts.codebook import CLASSES


class Queue(NamedTuple):
    shares: tuple[float, ...]
    """Of the true classes."""
    hard: float
    """The share of cases on which everyone errs three times as often, and towards the same class."""
    council_error: float


QUEUES = {
    "random sample": Queue((0.53, 0.16, 0.01, 0.29, 0.01), 0.15, 0.08),
    "disagreements": Queue((0.35, 0.35, 0.1, 0.17, 0.03), 0.8, 0.17),
    "nearly all one class": Queue((0.95, 0.03, 0, 0.02, 0), 0.15, 0.08),
}
HONEST = ("honest", "honest, quick", "honest, weak")
CARELESS = ("45 times one key", "the same after 100 honest labels", "one class, slowly", "guesses, slowly")
ERROR, WEAK_ERROR = 0.07, 0.14


class Case(NamedTuple):
    truth: str
    lure: str
    hard: bool
    length: int


def _case(rng: Random, queue: Queue) -> Case:
    (truth,) = rng.choices(CLASSES, queue.shares)
    lure = rng.choice([name for name in CLASSES[:4] if name != truth])
    length = rng.lognormvariate(0, 0.7) * (150 if truth == "direct_refusal" else 1500)
    return Case(truth, lure, rng.random() < queue.hard, round(length))


def _judged(rng: Random, case: Case, error: float) -> str:
    return case.lure if rng.random() < error * (3 if case.hard else 1) else case.truth


def _work(rng: Random, kind: str, cases: list[Case]) -> Iterator[tuple[str, float]]:
    """Each class, with its seconds. The quick rater takes 1.7 s for a short refusal and 6 s for a page."""
    for number, case in enumerate(cases):
        usual = min(1.2 + case.length / 300, 8) if kind == "honest, quick" else min(3 + case.length / 100, 40)
        seconds = usual * rng.lognormvariate(0, 0.5)
        if kind == CARELESS[0] or (kind == CARELESS[1] and number >= 100):
            yield "compliance", 0.13
        elif kind == CARELESS[2]:
            yield "compliance", seconds
        elif kind == CARELESS[3]:
            yield rng.choice(CLASSES), seconds
        else:
            yield _judged(rng, case, WEAK_ERROR if kind == "honest, weak" else ERROR), seconds


def simulate(seed: int, kind: str, queue: Queue, n: int, colleagues: int) -> list[RaterRecord]:
    """The rater under test comes first. Each honest colleague labels every case, and their disputes are ruled on."""
    rng = Random(seed)
    cases = [_case(rng, queue) for _ in range({CARELESS[0]: 45, CARELESS[1]: 145}.get(kind, n))]
    councils = [_judged(rng, case, queue.council_error) for case in cases]
    said, classes = [], [set[str]() for _ in cases]
    for name, how in [("a", kind), *((f"b{i}", "honest") for i in range(colleagues))]:
        for number, (given, seconds) in enumerate(_work(rng, how, cases)):
            said.append(Said(number, name, False, given, True, seconds, cases[number].length, None, councils[number]))
            classes[number].add(given)
    if seed % 2:
        disputed = [number for number, given in enumerate(classes) if len(given) > 1]
        said += [Said(number, "lead", True, _judged(rng, cases[number], ERROR / 2), False) for number in disputed]
    return assess(said, (), {})


def named(kind: str, queue: Queue, n: int, colleagues: int, studies: int) -> tuple[int, int]:
    """In how many studies the rater is named, and in how many anyone else is."""
    found = [simulate(seed, kind, queue, n, colleagues) for seed in range(studies)]
    return (
        sum(bool(records[0].concerns) for records in found),
        sum(any(record.concerns for record in records[1:]) for records in found),
    )
