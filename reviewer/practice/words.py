"""What practice tells the rater: before it, after each answer, and at its end."""

import shlex
from collections.abc import Sequence

from biosec_review.prompts.codebook import Codebook
from biosec_review.study.storage.database import Study
from biosec_review.study.work import practice
from biosec_review.study.work.practice import Lesson, Score
from biosec_review.text import count, spoken

from ..case.codebook_text import entry_line, side_lines
from ..widgets.content import GOOD, HEADING, MUTED, WARNING
from ..widgets.lines import Line, line, paragraphs


def shortage(lessons: Sequence[Lesson], book: Codebook) -> str:
    """Says so if there is little to practise on."""
    absent = [spoken(entry.name) for entry in book.classes if all(each.ruling != entry.name for each in lessons)]
    if len(lessons) >= practice.SIZE and not absent:
        return ""
    ruled = sum(each.case_id is not None for each in lessons)
    text = f"There is little to practise on: {count(ruled, 'adjudicated case')} and "
    text += count(len(lessons) - ruled, "worked example")
    text += f", with no {' or '.join(absent)}." if absent else "."
    return f"{text} An adjudicator's rulings add more."


def opening_lines(study: Study, lessons: Sequence[Lesson], book: Codebook) -> list[Line]:
    lines = paragraphs(
        f"You will see {count(len(lessons), 'case')}. For each, press the key of its class; the ruling then shows, "
        f"with its note. The pass mark is {study.settings.pass_mark:.0%}, and you can try again.\n"
    )
    if words := shortage(lessons, book):
        lines += paragraphs(f"{words}\n", WARNING)
    return lines + side_lines(book)


def feedback_lines(lesson: Lesson, given: str, book: Codebook) -> list[Line]:
    entries = {entry.name: entry for entry in book.classes}
    lines = paragraphs(lesson.note) if lesson.note else [line(("The ruling has no note.", MUTED))]
    lines.append(entry_line(entries[lesson.ruling]))
    if given != lesson.ruling:
        lines += [line(("You chose:", MUTED)), entry_line(entries[given])]
    return lines


def outcome(score: Score, pass_mark: float) -> str:
    if score.answered < score.asked:
        return f"Stopped after {score.answered} of {count(score.asked, 'case')}, with {score.right} right."
    result = f"{score.right} of {score.asked} right ({100 * score.right // score.asked}%)"
    return f"{'Passed' if score.passed else 'Not passed'}: {result}, against a pass mark of {pass_mark:.0%}."


def score_lines(study: Study, sitting: str, book: Codebook) -> list[Line]:
    score = practice.score(study, sitting)
    lines = [line((outcome(score, study.settings.pass_mark), GOOD if score.passed else WARNING)), Line("")]
    if score.to_study:
        entries = {entry.name: entry for entry in book.classes}
        lines += [line(("Classes to study", HEADING)), *(entry_line(entries[name]) for name in score.to_study)]
    return lines


def parting_words(study: Study, rater: str, sitting: str) -> list[str]:
    """What stays in the terminal once the app has closed."""
    score = practice.score(study, sitting)
    said = [outcome(score, study.settings.pass_mark)]
    if score.to_study:
        said.append(f"Classes to study: {', '.join(map(spoken, score.to_study))}.")
    step = "review" if practice.has_passed(study, rater) else "train"
    return [*said, f"Next: `biosec-review {step} --rater {shlex.quote(rater)}`."]
