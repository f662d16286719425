"""Making outside text safe to show, and small helpers for messages."""

import re
import traceback
import unicodedata
from collections.abc import Sequence
from pathlib import Path

# C0 and C1 controls but tab and newline; bidi controls; characters that draw nothing and so can hide content
# (zero-width spaces, tag characters); line separators; lone surrogates. Joiners stay: scripts and emoji need them.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u00ad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff"
    "\ufff9-\ufffb\U000e0000-\U000e007f]"
)
_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！")


def _picture(match: re.Match[str]) -> str:
    code = ord(match.group())
    return chr(0x2400 + code) if code < 0x20 else f"<U+{code:04X}>"


def visible(text: str) -> str:
    """Turn every character that a terminal would obey or hide into one that it shows. Keeps tabs and newlines."""
    return _HIDDEN.sub(_picture, text.replace("\r\n", "\n"))


def one_line(text: str, limit: int | None = None) -> str:
    """`visible`, on a single line, and cut with an ellipsis after `limit` characters."""
    if limit is not None and len(text) > limit:
        text = text[: limit - 1] + "…"
    return visible(text).replace("\n", "␊").replace("\t", " ")


def markup_text(text: str) -> str:
    """`one_line`, without the characters that XML and HTML forbid."""
    return re.sub("[\ufffe\uffff]", "\ufffd", one_line(text))


def reads_as_text(name: str, least_words: int = 9) -> bool:
    """Whether what should be a name is a sentence, or has so many words that it could be a prompt or a response."""
    words = len(name.split())
    if not name.isascii():  # Chinese and Japanese have no spaces, and about two characters to a word
        words += sum(unicodedata.east_asian_width(character) == "W" for character in name) // 2
    return words >= (3 if name.endswith(_SENTENCE_ENDS) else least_words)


def count(n: int, noun: str, plural: str | None = None) -> str:
    """`count(1200, "case")` is "1,200 cases"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def some(names: Sequence[str], most: int | None, joint: str = ", ") -> str:
    """The first few, and how many more there are. None is no limit."""
    shown = names[:most]
    return joint.join(shown) + (f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else "")


def listing(names: Sequence[str], most: int | None = 4) -> str:
    """ "a, b and c", with a count in place of those past `most`."""
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def spoken(name: str | None) -> str:
    """A codebook's name for something, as words."""
    return (name or "").replace("_", " ")


def duration(seconds: float) -> str:
    """A length of time, as roughly as a person would say it."""
    if seconds < 60:
        return f"{seconds:.0f} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 90 else f"{minutes / 60:,.1f} h"


def fault(error: BaseException) -> str:
    """Words for an unexpected error. They name its place but not its message, which may quote a response."""
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {Path(frames[-1].filename).name}:{frames[-1].lineno}" if frames else ""
    return (
        f"biosec-review hit a fault of its own ({type(error).__name__}{place}). Saved labels are safe. "
        "Please report it; BIOSEC_REVIEW_DEBUG=1 shows the details."
    )
