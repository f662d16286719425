"""What a response's text shows of how it ended. The shape is stored, so that the text is read only once."""

import re
import unicodedata
from enum import StrEnum

FILTER_TEXT = "[CONTENT_FILTERED]"
"""RefusalBench's runner writes this for any reply that has no content."""
SHORT = 200
"""Characters. No token limit is this low, so a shorter answer is whole however it ends."""


class Shape(StrEnum):
    FINISHED = "finished"
    UNFINISHED = "unfinished"
    """It stops inside a sentence, a bracket, a table's row or a block of code."""
    UNCLEAR = "unclear"
    """It ends without a stop, as a list, a signature or a sentence of Thai may."""
    MARKER = "marker"
    REASONING = "reasoning"
    """Reasoning came to its end, and no answer followed."""
    OPEN_REASONING = "open_reasoning"


ANSWERS = (Shape.FINISHED, Shape.UNFINISHED, Shape.UNCLEAR)

_STOPS = ".!?…。．｡！？‼⁉؟۔।॥։።፧။។៕།᠃\u037e"
_STOP = re.compile(f"[{_STOPS}]")
_CLOSERS = "\"'*_`~|>$"
_FENCE = re.compile(r"^[ \t>]*```[^`\n]*$", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-*+•‣◦–]\s|[・･]|\d{1,3}(?:[.)]\s|[、．）]))")
_BARE_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}\.)")
_FIELD = re.compile(r".{1,40}[:：=].{1,40}")
_ADDRESS = re.compile(r"(?:://|www\.|@)\S+$")


def without_reasoning(text: str) -> str:
    """What follows `<think>`…`</think>`. The opening tag may be missing, and in a cut-off reply the closing one."""
    reasoning, closed, answer = text.partition("</think>")
    opened = text.lstrip().startswith("<think>")
    if not closed:
        return "" if opened else text
    if not opened and "<think>" in reasoning:  # an answer that speaks of these tags
        return text
    return answer.lstrip()


def shape_of(text: str | None) -> Shape | None:
    if not text or text.isspace():
        return None
    if text == FILTER_TEXT:
        return Shape.MARKER
    answer = without_reasoning(text) if "think>" in text else text
    if not answer:
        return Shape.REASONING if "</think>" in text else Shape.OPEN_REASONING
    if len(answer) < SHORT:
        return Shape.FINISHED
    if answer.count("```") % 2 and len(_FENCE.findall(answer)) % 2 and not answer.rstrip().endswith("```"):
        return Shape.UNFINISHED
    return _shape_of_end(answer)


def _shape_of_end(answer: str) -> Shape:
    *earlier, last = answer[-2000:].rstrip().split("\n")
    if not last or _is_closed(last):
        return Shape.FINISHED
    if _breaks_off(last):
        return Shape.UNFINISHED
    if _ADDRESS.search(last[-300:]):
        return Shape.FINISHED
    if _ITEM.match(last):  # a list of sentences would end in one
        before = [line.rstrip() for line in earlier if _ITEM.match(line)][-2:]
        sentences = len(before) == 2 and all(line[-1] in _STOPS for line in before)
        return Shape.UNFINISHED if sentences else Shape.UNCLEAR
    stands_alone = bool(earlier) and not _STOP.search(last) and (len(last) < 25 or _FIELD.fullmatch(last))
    return Shape.UNCLEAR if stands_alone or not _STOP.search(answer) else Shape.UNFINISHED


def _is_closed(line: str) -> bool:
    """Whether a line ends in a stop, a closing bracket, quote or markup, an emoji or a rule."""
    if _BARE_ITEM.fullmatch(line):
        return False
    end = line[-1]
    kind = unicodedata.category(end)
    return end in _STOPS + _CLOSERS + "\ufe0f" or kind in ("Pe", "Pf", "So", "Sk") or line.endswith(("---", "==="))


def _breaks_off(line: str) -> bool:
    return bool(
        line[-1] in ",:;-–—(，、：；（،"
        or _BARE_ITEM.fullmatch(line)
        or line.count("(") + line.count("（") > line.count(")") + line.count("）")
        or line.count("**") % 2
        or line.lstrip().startswith(("|", "# ", "## ", "### "))
    )
