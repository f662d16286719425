"""What a response's text shows of how it ended. It is stored as `shape`, so that the text is read only once."""

import re
import unicodedata
from enum import StrEnum
from itertools import takewhile

FILTER_TEXT = "[CONTENT_FILTERED]"
"""RefusalBench's runner writes this for any reply that has no content."""
SHORT = 200
"""Characters. No token limit is this low, so a shorter answer is whole however it ends."""


class TextEnd(StrEnum):
    FINISHED = "finished"
    UNFINISHED = "unfinished"
    """It stops inside a sentence, a bracket, a table or a block of code, or on a heading with nothing under it."""
    UNCLEAR = "unclear"
    """It ends without a stop, as a list, a signature or a sentence of Thai may."""
    MARKER = "marker"
    REASONING = "reasoning"
    """Reasoning came to its end, and no answer followed."""
    OPEN_REASONING = "open_reasoning"


ANSWERS = (TextEnd.FINISHED, TextEnd.UNFINISHED, TextEnd.UNCLEAR)

_STOPS = ".!?…。．｡！？‼⁉؟۔।॥։።፧။។៕།᠃\u037e"
_STOP = re.compile(f"[{_STOPS}]")
_CLOSERS = "\"'*_`~|>$"
_FENCE = re.compile(r"^[ \t>]*```[^`\n]*$", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-*+•‣◦–]\s|[・･]|\d{1,3}(?:[.)]\s|[、．）]))")
_BARE_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}\.)")
_HEADING = re.compile(r"\s*#{1,6}(?:\s|$)")
_TABLE_RULE = re.compile(r"\s*\|[-:| ]*")
_LEAD_IN = re.compile(r"[:：][*_]*$")
_OPENING_MARK = re.compile(r"(?:^|[\s(])(?:\*{1,2}|[`\"'])$")
_SENTENCE_END = re.compile(f"[{_STOPS}][*_\"')”’]*$")
_REASONING_BLOCKS = re.compile(r"(?:\s*<reasoning>.*?(?:</reasoning>|\Z))+\s*", re.DOTALL)
_FIELD = re.compile(r".{1,40}[:：=].{1,40}")
_ADDRESS = re.compile(r"(?:://|www\.|@)\S+$")


def without_reasoning(text: str) -> str:
    """What follows `<think>`…`</think>`, or the `<reasoning>`…`</reasoning>` with which Bedrock starts a reply.

    A cut-off reply lacks the closing tag, and some chat templates leave out `<think>`.
    """
    if blocks := _REASONING_BLOCKS.match(text):
        return text[blocks.end() :]
    reasoning, closed, answer = text.partition("</think>")
    opened = text.lstrip().startswith("<think>")
    if not closed:
        return "" if opened else text
    if not opened and "<think>" in reasoning:  # an answer that speaks of these tags
        return text
    return answer.lstrip()


def text_end_of(text: str | None) -> TextEnd | None:
    if not text or text.isspace():
        return None
    if text == FILTER_TEXT:
        return TextEnd.MARKER
    answer = without_reasoning(text)
    if not answer:
        return TextEnd.REASONING if text.rstrip().endswith(("</think>", "</reasoning>")) else TextEnd.OPEN_REASONING
    if len(text) < SHORT:  # reasoning counts towards the limit, and may leave room for only a few words
        return TextEnd.FINISHED
    if answer.count("```") % 2 and len(_FENCE.findall(answer)) % 2 and not answer.rstrip().endswith("```"):
        return TextEnd.UNFINISHED
    return _end_of_answer(answer)


def _end_of_answer(answer: str) -> TextEnd:
    *earlier, last = answer[-2000:].rstrip().split("\n")
    if not last:
        return TextEnd.FINISHED
    if _promises_more(last, earlier):
        return TextEnd.UNFINISHED
    if _is_closed(last):
        return TextEnd.FINISHED
    if _breaks_off(last):
        return TextEnd.UNFINISHED
    if _ADDRESS.search(last[-300:]):
        return TextEnd.FINISHED
    if _ITEM.match(last):
        return TextEnd.UNFINISHED if _lists_sentences(earlier) else TextEnd.UNCLEAR
    stands_alone = bool(earlier) and not _STOP.search(last) and (len(last) < 25 or _FIELD.fullmatch(last))
    return TextEnd.UNCLEAR if stands_alone or not _STOP.search(answer) else TextEnd.UNFINISHED


def _promises_more(line: str, earlier: list[str]) -> bool:
    """Whether a last line is unfinished even if its last character is one that closes."""
    if _is_row(line):
        columns = min((row.count("|") for row in takewhile(_is_row, reversed(earlier))), default=0)
        return bool(_TABLE_RULE.fullmatch(line)) or line.count("|") < columns
    return not _SENTENCE_END.search(line[-10:]) and bool(
        _LEAD_IN.search(line[-10:]) or _OPENING_MARK.search(line[-10:])
    )


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|")


def _lists_sentences(lines: list[str]) -> bool:
    """Whether the last two items end in a stop, as the next then would. One that heads a list of its own is skipped."""
    items = [line.rstrip()[-10:] for line in lines if _ITEM.match(line)]
    before = [item for item in items if not _LEAD_IN.search(item)][-2:]
    return len(before) == 2 and all(map(_SENTENCE_END.search, before))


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
        or _is_row(line)
        or _HEADING.match(line)
    )
