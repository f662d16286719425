"""The hash by which a study knows a text. Every connection offers it to SQL."""

from hashlib import sha256


def text_hash(text: str) -> int:
    """Line endings do not count: editors change them, and a reader sees no difference."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    return int.from_bytes(sha256(text.encode()).digest()[:8]) >> 1
