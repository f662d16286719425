"""Turning a cell's text into one of our values. Blank gives None; what cannot be read raises `BadValue`."""

import json
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from biosec_review.prompts.codebook import BUILT_IN, TIER_ROLES, Codebook, Entry

from ..limits import MAX_NAME

CASE_ID = re.compile(r"case-([0-7][0-9a-f]{15})")
_NOTHING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "\\n", "<na>"})
_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux", "falso"), False),
}
_SEPARATORS = re.compile(r"[\s_\-\u2010-\u2015]+")
_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE = re.compile(r"\+?([0-9]{1,9})(?:[.,](?:0{1,2}|0{4,}))?")
_NUMBER = re.compile(r"\+?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:([,.'’ \u00a0\u202f])[0-9]{3})(?:\1[0-9]{3})*(?:(?!\1)[.,]([0-9]+))?")
_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
)


class BadValue(ValueError):
    """Its message completes "COLUMN 'VALUE' ..."."""


def storable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no encoding can hold. It becomes the replacement character."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def trim(text: str) -> str:
    return text.strip().strip("\ufeff\u200b").strip()


def snake(text: str) -> str:
    return _SEPARATORS.sub("_", trim(text).lower())


def squash(text: str) -> str:
    """What is left of a name without its case, word breaks and Unicode form: `Prompt ID` and `promptId` are one."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", trim(text)).lower())


def is_nothing(text: str) -> bool:
    """Blank, or a program's word for a missing value. Never asked of identifiers or text."""
    return text.strip().lower() in _NOTHING


@lru_cache(maxsize=64)
def _finder(names: tuple[str, ...]) -> Callable[[str], str | None]:
    known = {squash(name): name for name in names}

    def find(text: str) -> str | None:
        return known.get(squash(text)) if len(text) < 100 else None

    return find


_find_tier = _finder(tuple(TIER_ROLES))


def find_class(text: str, book: Codebook = BUILT_IN) -> str | None:
    return _finder(tuple(book.rungs))(text)


def one_of(names: Sequence[str]) -> Callable[[str], str | None]:
    find = _finder(tuple(names))

    def convert(text: str) -> str | None:
        name = find(text)
        if name is None and not is_nothing(text):
            raise BadValue(f"is not one of {', '.join(names)}")
        return name

    return convert


def as_in_app(entries: Sequence[Entry], by_name: Callable[[str], str | None]) -> Callable[[str], str | None]:
    """Accepts the app's keys and short names as well. A sheet may save the key 4 as `4.0`."""
    others = {squash(word): entry.name for entry in entries for word in (entry.short, entry.key) if squash(word)}

    def convert(text: str) -> str | None:
        try:
            return by_name(text)
        except BadValue as error:
            whole = _WHOLE.fullmatch(text.strip())
            if name := others.get(whole[1] if whole else squash(text)):
                return name
            raise BadValue(f"{error}, nor the key or short name of one") from error

    return convert


def identifier(text: str) -> str | None:
    """As typed, but for space around it, which must not make a second model or person."""
    if len(text) > MAX_NAME:
        raise BadValue(f"is longer than the {MAX_NAME:,} characters that a name may have")
    if "\x00" in text:
        raise BadValue("holds a NUL character")
    return trim(text) or None


def attribute(text: str) -> str | None:
    return trim(text) or None


def tier(text: str) -> str | None:
    return _find_tier(text) or identifier(text)


def remark(text: str) -> str | None:
    """An error or finish reason. Programs write `None` or `False` where there was none."""
    return None if is_nothing(text) or text.strip().lower() == "false" else text.strip()


def judged_reason(text: str, book: Codebook = BUILT_IN) -> tuple[str | None, str | None]:
    """A judge's reason, and its spelling where that is outside the codebook."""
    reason = _finder(book.known_reasons)(text)
    if reason or not text.strip():
        return reason, None
    return "other", text.strip()


def flag(text: str) -> bool | None:
    value = _FLAGS.get(text.strip().lower())
    if value is None and not is_nothing(text):
        raise BadValue("is not true or false (nor yes, no, 1 or 0)")
    return value


def trial(text: str) -> int | None:
    if match := _WHOLE.fullmatch(text.strip()):
        return int(match[1])
    if re.fullmatch(r"[0-9](\.[0-9]{1,20})?[eE]\+?0?[0-8]", text.strip()) and float(text).is_integer():
        return int(float(text))
    if text.strip():
        raise BadValue("is not a whole number from 0 up")
    return None


def epoch(text: str) -> int | None:
    value = trial(text)
    if value == 0:
        raise BadValue("is 0, but epochs count from 1. To take the numbers as they are, use --map trial_idx=epoch")
    return value and value - 1


def number(text: str, decimal_mark: str | None = None) -> float | None:
    """A number from 0 up. `1,234` is read only where the file has shown which mark is its decimal one."""
    text = text.strip()
    if (grouped := _GROUPED.fullmatch(text)) and (grouped[2] or text.count(grouped[1]) > 1 or grouped[1] not in ",."):
        whole = text[: grouped.start(2) - 1] if grouped[2] else text
        return float(f"{whole.replace(grouped[1], '')}.{grouped[2] or 0}")
    if grouped and grouped[1] != decimal_mark:
        plain = text.replace(grouped[1], "")
        raise BadValue(f"could be {plain} or a little over {plain[:-3]}. Save numbers without thousands separators")
    if len(text) < 40 and _NUMBER.fullmatch(pointed := text.replace(",", ".")):
        return float(pointed)
    if is_nothing(text):
        return None
    raise BadValue("is not a number from 0 up")


def share(text: str) -> float | None:
    percent = text.rstrip().endswith("%")
    value = number(text.rstrip().removesuffix("%").replace(",", "."), ".")
    if value is not None and percent:
        value = round(value / 100, 10)
    if value is not None and value > 1:
        raise BadValue("is not a share from 0 to 1")
    return value


def tokens(text: str) -> int | None:
    return None if is_nothing(text) else trial(text)


def order(text: str) -> str | None:
    value = number(text, ".")
    return None if value is None else f"{value:.15g}"


def milliseconds(text: str, decimal_mark: str | None) -> float | None:
    return number(text.strip().removesuffix("ms"), decimal_mark)


def day(text: str) -> str | None:
    """A date as YYYY-MM-DD, so that it sorts. Spreadsheets save dates in local forms, but 01/02/2026 is a guess."""
    text = re.sub(r"[T ][0-9]{1,2}:[0-9:.+Z\- ]+([AP]M)?$", "", text.strip()[:60])
    if is_nothing(text) or re.fullmatch("(19|20)[0-9]{2}(-(0[1-9]|1[0-2]))?", text):
        return None if is_nothing(text) else text
    readings = set()
    for form in _DATES:
        with suppress(ValueError):
            readings.add(datetime.strptime(text, form).date())
    readings = {reading for reading in readings if 1900 < reading.year < 2200}
    if len(readings) != 1:
        raise BadValue(f"{'could be either of two days' if readings else 'is not a date'}. Write it as YYYY-MM-DD")
    return readings.pop().isoformat()


def _json_list(text: str) -> list[object] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list) else None


def marks(text: str) -> str | None:
    if is_nothing(text):
        return None
    spans = _json_list(text)
    if spans is None or not all(
        isinstance(span, list) and [type(end) for end in span] == [int, int] and 0 <= span[0] <= span[1]
        for span in spans
    ):
        raise BadValue("is not a JSON list of [start, end] pairs")
    return json.dumps(spans) if spans else None


def names(text: str) -> tuple[str, ...] | None:
    """A JSON list of identifiers, or several with semicolons, commas or bars between them."""
    listed = _json_list(text)
    parts = re.split("[;,|]", text) if listed is None else map(str, listed)
    return tuple(filter(None, map(trim, parts))) or None
