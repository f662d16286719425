"""Finding the sentences that hold one of a codebook's phrases."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from biosec_review.study.work.search_words import UNSPACED

LONGEST = 200
"""How far a passage reaches to either side of its phrase, in text that has no end of sentence."""

_LETTER = rf"[^\W_{UNSPACED.pattern.strip('[]+')}]"
"""Of a script that puts spaces between its words."""
_BETWEEN_WORDS = r"[\s*_]+"  # Markdown's emphasis may fall inside a phrase
_SENTENCE_END = re.compile(r"""[.!?][)"'”*_]*(?:\s+|$)|[。！？]""")


def _folded(text: str) -> str:
    """In lower case and with straight apostrophes. Every character keeps its place."""
    for apostrophe in "\u2018\u2019\u02bc":
        text = text.replace(apostrophe, "'")
    return text.replace("İ", "i").lower()


@lru_cache
def _pattern(phrases: tuple[str, ...]) -> re.Pattern[str]:
    """Phrases are grouped by the word boundaries that they need, since one for each is slow to compile and to run."""
    groups = defaultdict(list)
    for phrase in filter(None, (_folded(phrase).strip() for phrase in phrases)):
        before = f"(?<!{_LETTER})" if re.match(_LETTER, phrase[0]) else ""
        after = f"(?!{_LETTER})" if re.match(_LETTER, phrase[-1]) else ""
        groups[before, after].append(_BETWEEN_WORDS.join(map(re.escape, phrase.split())))
    alternatives = [f"{before}(?:{'|'.join(group)}){after}" for (before, after), group in groups.items()]
    return re.compile("|".join(alternatives) or "(?!)")


def sentences_with(phrases: tuple[str, ...], line: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. A sentence with several phrases comes once."""
    pattern, text, end = _pattern(phrases), _folded(line), 0
    while found := pattern.search(text, end):
        earliest, latest = max(end, found.start() - LONGEST), min(len(text), found.end() + LONGEST)
        start = max((stop.end() for stop in _SENTENCE_END.finditer(text, earliest, found.start())), default=earliest)
        stop = _SENTENCE_END.search(text, found.end() - 1, latest)
        end = stop.end() if stop else latest
        yield start, start + len(text[start:end].rstrip())
