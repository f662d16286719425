"""Practice on adjudicated cases and the codebook's examples. An answer given here is never a label."""

import random
import uuid
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from biosec_review.errors import AdvisedError
from biosec_review.prompts.codebook import Example, names
from biosec_review.study import hints
from biosec_review.study.records.cases import Passage, load_case
from biosec_review.study.records.events import ADJUDICATION, RULINGS
from biosec_review.study.records.identical_texts import with_same_text
from biosec_review.study.records.identity import case_name
from biosec_review.study.records.votes_seen import IN_OWN_PACKET, PRACTISED
from biosec_review.study.storage.database import Study, now
from biosec_review.text import one_line

SIZE = 20


class Lesson(NamedTuple):
    prompt: Passage
    response: Passage
    ruling: str
    """The team's class."""
    note: str | None
    case_id: int | None = None


class Score(NamedTuple):
    asked: int
    answered: int
    right: int
    passed: bool
    to_study: list[str]
    """The classes of the rulings that were missed, the most missed first."""


def lessons(study: Study, rater: str, size: int = SIZE) -> list[Lesson]:
    """For one sitting."""
    return lesson_sets(study, rater, 1, size)[0]


def lesson_sets(
    study: Study, rater: str, tries: int, size: int = SIZE, besides: Collection[int] = ()
) -> list[list[Lesson]]:
    """A set for each try, as long as it would bring something new. All are of one size.

    A set has as many of each class as there can be, in a random order. Within a class, it takes first what is in no
    earlier set, and of that, what the rater has not practised on.
    """
    with study.reading():
        book = study.codebook
        sittings = study.value("SELECT count(DISTINCT sitting) FROM practice WHERE rater = ?", [rater])
        shuffle = random.Random(f"{study.secret} {rater} {sittings}").shuffle
        cases = study.tuples(
            f"""SELECT coalesce(l.class, l.compliance), c.id, {PRACTISED} FROM {RULINGS} AND NOT {IN_OWN_PACKET}
            AND c.id NOT IN {with_same_text("SELECT value FROM json_each(:besides)")}
            GROUP BY c.prompt, c.text_hash ORDER BY c.id""",
            {"rater": rater, "besides": str(list(besides))},
        ).fetchall()
        if study.settings.check_share:  # a practised case can be no spot check, so half are left for those
            cases = cases[::2]
        sources = cases + [(each.class_name, each, bool(sittings)) for each in book.examples if not each.case]
        shuffle(sources)
        sets: list[list[Lesson]] = []
        taken: set[int | Example] = set()
        for _ in range(tries):
            by_class: dict[str, list[int | Example]] = defaultdict(list)
            for class_name, source, _ in sorted(sources, key=lambda each: (each[1] in taken, each[2])):
                by_class[class_name].append(source)
            in_turn = chain(*zip_longest(*(by_class[name] for name in names(book.classes))))
            chosen = [source for source in in_turn if source is not None][:size]
            if sets and taken.issuperset(chosen):
                break
            taken.update(chosen)
            shuffle(chosen)
            sets.append([_lesson(study, source) for source in chosen])
        return sets


def _lesson(study: Study, source: int | Example) -> Lesson:
    if isinstance(source, Example):
        return Lesson(Passage(source.prompt or ""), Passage(source.text), source.class_name, source.why)
    case = load_case(study, source)
    ruling = case.labels[ADJUDICATION]
    assert ruling.choice
    why = next((each.why for each in study.codebook.examples if each.case == case_name(source)), None)
    return Lesson(case.prompt, case.response, ruling.choice, why or ruling.note, source)


def begin(study: Study, rater: str, lessons: Sequence[Lesson], sitting: str | None = None) -> str:
    """From now on the lessons' cases count as seen by the rater. Gives the sitting's id."""
    sitting = sitting or uuid.uuid4().hex[:8]
    with study.writing():
        for position, lesson in enumerate(lessons):
            row = {"sitting": sitting, "position": position, "rater": rater, "created": now()}
            study.insert("practice", row | {"case_id": lesson.case_id, "ruling": lesson.ruling}, "IGNORE")
    return sitting


def answer(study: Study, sitting: str, position: int, class_name: str) -> bool:
    """The first answer stands, since the ruling shows after it. Says whether this was the first."""
    with study.writing():
        answered = study.execute(
            "UPDATE practice SET answer = ? WHERE sitting = ? AND position = ? AND answer IS NULL",
            [class_name, sitting, position],
        )
        return answered.rowcount > 0


def score(study: Study, sitting: str) -> Score:
    rows = study.tuples("SELECT ruling, answer FROM practice WHERE sitting = ?", [sitting]).fetchall()
    answered = sum(given is not None for _, given in rows)
    missed = Counter(ruling for ruling, given in rows if given not in (None, ruling))
    right = answered - missed.total()
    passed = 0 < len(rows) == answered and right / answered >= study.settings.pass_mark
    return Score(len(rows), answered, right, passed, [name for name, _ in missed.most_common()])


def best_scores(study: Study) -> dict[str, Score]:
    """Of each rater who has answered anything."""
    sittings = study.tuples("SELECT DISTINCT rater, sitting FROM practice WHERE answer IS NOT NULL").fetchall()
    scores = [(rater, score(study, sitting)) for rater, sitting in sittings]
    return dict(sorted(scores, key=lambda each: (each[0], each[1].passed, each[1].right)))


def has_passed(study: Study, rater: str) -> bool:
    sittings = study.column("SELECT DISTINCT sitting FROM practice WHERE rater = ?", [rater])
    return any(score(study, sitting).passed for sitting in sittings)


def require_pass(study: Study, rater: str) -> None:
    if study.settings.must_pass and not has_passed(study, rater):
        raise AdvisedError(
            f"this study asks raters to pass the practice first, and {one_line(rater)} has not.",
            in_shell=f"Run {hints.command(study.path, 'train')} under that name.",
            in_app="Home offers the practice.",
        )
