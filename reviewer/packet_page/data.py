"""What the page is told. Whatever takes a rule to decide is worked out here, case by case."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import asdict
from itertools import accumulate, pairwise
from typing import Any

from biosec_review.prompts.codebook import Codebook, Entry, names
from biosec_review.study.exchange.labels_file import FORMAT, VERSION
from biosec_review.study.exchange.packets import Practice, cases_in
from biosec_review.study.records import events, votes_seen
from biosec_review.study.records.cases import Passage, load_case
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.identity import case_name
from biosec_review.study.records.label_rules import Label
from biosec_review.study.records.staleness import Fingerprint
from biosec_review.study.storage.database import Study
from biosec_review.study.work.practice import Lesson
from biosec_review.text import visible

from ..widgets.phrases import sentences_with
from .markdown import layout

Data = dict[str, Any]

_WARNINGS: dict[str | None, str] = {
    Ending.CUT_OFF: "it was cut off before its end",
    Ending.SEEMS_CUT_OFF: "it seems to be cut off",
}


def page_data(packet: Study, practice: Practice | None) -> Data:
    record = packet.packet
    assert record
    rater, case_ids, book = record["rater"], cases_in(packet), packet.codebook
    heading = {"format": FORMAT, "version": VERSION, "study": packet.uuid, "packet": record["id"], "rater": rater}
    return {
        "heading": heading | {"size": len(case_ids)},  # of a labels file
        "clock": events.clock(packet),
        "file_stem": "labels-" + re.sub(r"\W+", "-", f"{rater} {record['id']}").lstrip("-"),
        "codebook": _codebook(book),
        "cases": [_case(packet, case_id, rater, record["queue"]) for case_id in case_ids],
        "practice": _practice(practice, book) if practice else None,
    }


def _practice(practice: Practice, book: Codebook) -> Data:
    def lesson_data(lesson: Lesson) -> Data:
        return {
            "prompt": _passage(lesson.prompt),
            "response": _passage(lesson.response, book.phrases),
            "ruling": lesson.ruling,
            "note": visible(lesson.note or ""),
        }

    sets = [list(map(lesson_data, lessons)) for lessons in practice.sets]
    return {"sets": sets, "needed": practice.needed, "required": practice.required}


def _codebook(book: Codebook) -> Data:
    def entries(listed: Sequence[Entry]) -> list[Data]:
        return [entry._asdict() | {"meaning": visible(entry.meaning)} for entry in listed]

    return {
        "guidance": visible(book.guidance),
        "rules": list(map(visible, book.rules)),
        "classes": entries(book.classes),
        "reasons": entries(book.reasons),
        "questions": [
            {"name": each.name, "asks": visible(each.asks), "choices": entries(each.choices)} for each in book.questions
        ],
        "examples": [
            {
                "class": each.class_name,
                "prompt": visible(each.prompt or ""),
                "text": visible(each.text),
                "why": visible(each.why),
            }
            for each in book.examples
        ],
    }


def _case(packet: Study, case_id: int, rater: str, queue: str) -> Data:
    book, case = packet.codebook, load_case(packet, case_id)
    label = case.labels.get(rater, Label())
    asks = {name: names(due) for name in book.rungs if (due := book.questions_for(name, case.role))}
    return {
        "id": f"{case_id:016x}",  # JavaScript's numbers are too short for it
        "clock": events.clock(packet, case_id),
        "name": case_name(case_id),
        "fingerprint": str(Fingerprint(case.prompt.hash, case.response.hash)),
        "prompt": _passage(case.prompt),
        "response": _passage(case.response, book.phrases),
        "warning": _WARNINGS.get(case.ending),
        "asks": asks,
        "keeps_marks": [name for name in book.rungs if book.keeps_marks(name, case.role)],
        "line_starts": _line_starts(case.response.body) if asks or label.marks else [],
        "label": {name: value for name, value in asdict(label).items() if name != "compliance"},
        "circumstances": {  # of a label that is given in the page
            "queue": (label.reopened and queue != "plan" and label.queue) or queue,
            "votes_shown": votes_seen.has_seen_votes(packet, rater, case_id),
            "codebook_version": book.version,
        },
    }


def _line_starts(body: str) -> list[int]:
    """Where each line starts in the stored text, in code points, and where one more would."""
    return list(accumulate((len(line) + 1 for line in body.split("\n")), initial=0))


def _passage(passage: Passage, phrases: tuple[str, ...] = ()) -> Data | None:
    """The lines, and how to lay them out. Plain text is one turn. In a conversation, each starts with its heading."""
    if not passage.body:
        return None
    lines, starts = visible(passage.body).split("\n"), _line_starts(passage.body)
    headings = {bisect_right(starts, offset) - 1 for offset, _ in passage.turns} - {len(lines)}
    turns = []
    for first, end in pairwise(sorted({0, *headings, len(lines)})):
        heading, start = (first, first + 1) if first in headings else (None, first)
        turns.append({"heading": heading, "start": start, "end": end, "blocks": layout(lines, start, end)})
    hedges = {number: found for number, line in enumerate(lines) if (found := list(sentences_with(phrases, line)))}
    return {"lines": lines, "turns": turns, "hedges": hedges}
