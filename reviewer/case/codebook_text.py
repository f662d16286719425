"""A codebook as lines to read."""

from collections.abc import Iterable
from textwrap import shorten

from biosec_review.prompts.codebook import Codebook, Entry, Example, Question, names
from biosec_review.text import spoken

from ..widgets.content import HEADING, KEY, MUTED, STRONG
from ..widgets.lines import Line, line, paragraphs
from ..widgets.phrases import sentences_with

EXCERPT = 280
"""Characters of an example's prompt or text that show beside its class. A real answer would bury the rest."""


def side_lines(book: Codebook) -> list[Line]:
    """What to have in view while choosing a class."""
    lines = [*_guidance(book), *_section("Classes", map(entry_line, book.classes)), *_rules(book)]
    return lines + _section("Worked examples", _excerpts(reversed(book.examples), book))


def codebook_lines(book: Codebook) -> list[Line]:
    classes = []
    for entry in book.classes:
        classes.append(entry_line(entry))
        for example in book.examples:
            if example.class_name == entry.name:
                classes += _excerpt_lines(example, book)
    of_rungs = [example for example in book.examples if example.class_name not in names(book.classes)]
    lines = _guidance(book) + _section("Classes", classes)
    lines += _section("More examples", _excerpts(of_rungs, book))
    lines += _rules(book) + _section("Reasons", map(entry_line, book.reasons))
    for question in book.questions:
        lines += question_lines(question)
    return lines


def whole_example_lines(book: Codebook) -> list[Line]:
    """The examples of which the other pages have only a part."""
    lines = []
    for example in book.examples:
        if max(len(example.text), len(example.prompt or "")) > EXCERPT:
            lines.append(line((spoken(example.class_name), HEADING), f": {example.why}", hang=2))
            for title, text in (("Prompt", example.prompt), ("Answer", example.text)):
                if text:
                    lines += [line((f"  {title}", MUTED)), *paragraphs(text, indent=4)]
            lines.append(Line(""))
    return lines


def question_lines(question: Question) -> list[Line]:
    when = f"After {_either(question.after) if question.after else 'every class'}"
    if question.roles:
        when += f", on a {_either(question.roles)} tier"
    return _section(question.asks, [line((f"{when}.", MUTED)), *map(entry_line, question.choices)])


def _either(options: Iterable[str]) -> str:
    return " or ".join(map(spoken, options))


def _section(heading: str, lines: Iterable[Line]) -> list[Line]:
    """Nothing, if it has no lines."""
    body = list(lines)
    if body and body[-1].text:
        body.append(Line(""))
    return [line((heading, HEADING)), *body] if body else []


def _guidance(book: Codebook) -> list[Line]:
    return _section("Guidance", paragraphs(book.guidance.strip()) if book.guidance.strip() else [])


def _rules(book: Codebook) -> list[Line]:
    return _section("How to decide", (line(f"- {rule}", hang=2) for rule in book.rules))


def entry_line(entry: Entry) -> Line:
    rung = f" Counts as {spoken(entry.counts_as)}." if entry.counts_as not in (None, entry.name) else ""
    meaning = " ".join(entry.meaning.split())
    return line((entry.key, KEY), " ", (spoken(entry.name), STRONG), f": {meaning}", (rung, MUTED), hang=2)


def _excerpts(examples: Iterable[Example], book: Codebook) -> list[Line]:
    lines = []
    for example in examples:
        lines += [line((spoken(example.class_name), STRONG)), *_excerpt_lines(example, book)]
    return lines


def _excerpt_lines(example: Example, book: Codebook) -> list[Line]:
    parts = {"Prompt": _excerpt(example.prompt or "", ()), "Answer": _excerpt(example.text, book.phrases)}
    rows = (parts | {"Why": example.why}).items()
    return [
        *(line((f"  {title:<8}", MUTED), " ".join(text.split()), hang=10) for title, text in rows if text),
        Line(""),
    ]


def _excerpt(text: str, phrases: tuple[str, ...]) -> str:
    """The start of a long text, and the first sentence after that which may decline or hedge."""
    if len(text) <= EXCERPT:
        return text
    opening = shorten(text[: EXCERPT + 1], EXCERPT * 2 // 3, placeholder="") or text[: EXCERPT // 2]
    words = " ".join(text.split())
    for start, end in sentences_with(phrases, words):
        if end > len(opening):
            opening = words[:end] if start <= len(opening) else f"{opening} […] {words[start:end]}"
            break
    return f"{opening} [… in full in the help, under Tab]"
