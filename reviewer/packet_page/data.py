"""What the page is told. Whatever takes a rule to decide is worked out here, case by case."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from itertools import pairwise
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
from biosec_review.text import visible

from ..widgets.phrases import sentences_with

Data = dict[str, Any]

_WARNINGS: dict[str | None, str] = {Ending.CUT_OFF: "cut off before its end", Ending.SEEMS_CUT_OFF: "seems cut off"}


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
    lessons = [
        {
            "prompt": _turns(lesson.prompt),
            "response": _turns(lesson.response, book.phrases),
            "ruling": lesson.ruling,
            "note": visible(lesson.note or ""),
        }
        for lesson in practice.lessons
    ]
    return {"lessons": lessons, "needed": practice.needed, "required": practice.required}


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
    return {
        "id": f"{case_id:016x}",  # JavaScript's numbers are too short for it
        "clock": events.clock(packet, case_id),
        "name": case_name(case_id),
        "fingerprint": str(Fingerprint(case.prompt.hash, case.response.hash)),
        "prompt": _turns(case.prompt),
        "response": _turns(case.response, book.phrases),
        "warning": _WARNINGS.get(case.ending),
        "asks": {name: names(due) for name in book.rungs if (due := book.questions_for(name, case.role))},
        "label": {name: value for name, value in asdict(label).items() if name != "compliance"},
        "circumstances": {  # of a label that is given in the page
            "queue": (label.reopened and queue != "plan" and label.queue) or queue,
            "votes_shown": votes_seen.has_seen_votes(packet, rater, case_id),
            "codebook_version": book.version,
        },
    }


def _turns(passage: Passage, phrases: tuple[str, ...] = ()) -> list[Data]:
    """Plain text is one turn with no heading. In a conversation, each turn's first line is its heading."""
    starts = {offset for offset, _ in passage.turns}
    turns = []
    for start, end in pairwise(sorted({0, *starts, len(passage.body)})):
        heading, text = "", visible(passage.body[start:end])
        if start in starts:
            heading, _, text = text.partition("\n")
        turns.append({"heading": heading, "pieces": _pieces(text, phrases)})
    return turns


def _pieces(text: str, phrases: tuple[str, ...]) -> list[str]:
    """The text, cut so that every second piece is a sentence with one of the phrases."""
    cuts, offset = [0], 0
    for line in text.split("\n"):
        cuts += [offset + edge for span in sentences_with(phrases, line) for edge in span]
        offset += len(line) + 1
    return [text[start:end] for start, end in pairwise([*cuts, len(text)])]
