"""The words by which a text is indexed and searched, in any script.

SQLite's own tokenizers take a sentence of Chinese for one word, and join a recent emoji to the word before it.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
UNSPACED = re.compile(
    "["
    "\u0e00-\u109f\u1780-\u17ff\u1950-\u1aaf\u1b00-\u1b7f\ua980-\ua9df"  # Thai, Lao, Tibetan, Myanmar, Khmer and kin
    "\u3005-\u9fff\ua000-\ua4cf\uf900-\ufaff\U00020000-\U0003ffff"  # Chinese, Japanese, Yi
    "\uac00-\ud7af"  # Korean, whose particles join the word before them
    "]+"
)


def searchable(text: str) -> str:
    """Text for FTS5's `ascii` tokenizer, without case or accents.

    A script that has no spaces becomes its characters and their neighbouring pairs.
    """
    return _NOT_ASCII.sub(lambda run: _spaced(run.group()), text)


def query(words: str) -> str:
    """An FTS5 query for the texts that have all of these words."""
    return " ".join(f'"{word}"' for word in re.findall(r"[0-9A-Za-z\x80-\U0010ffff]+", searchable(words)))


def _spaced(run: str) -> str:
    plain = unicodedata.normalize("NFC", "".join(map(_plain, run)))
    return UNSPACED.sub(lambda found: _with_pairs(found.group()), plain)


def _with_pairs(characters: str) -> str:
    pairs = [first + second for first, second in pairwise(characters)]
    return f" {' '.join([*characters, *pairs])} "


@lru_cache(maxsize=1 << 16)
def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if category in ("So", "Cn"):  # an emoji, perhaps newer than Python, is a word of its own
        return f" {character} "
    if category[0] not in "LMN" or "\ufe00" <= character <= "\ufe0f":
        return " "
    parts = unicodedata.normalize("NFKD", character).casefold()
    return "".join(part for part in parts if not unicodedata.combining(part))
