"""A study's texts as chat messages: the reverse of `conversation.flatten`."""

import json
from itertools import pairwise

from biosec_review.study.reading.pending_calls import StoredText

SPOKEN_ROLES = ("system", "developer", "user", "assistant")
"""Other turns, such as tool calls, are kept for reading only, and cannot be sent as they were."""


def turns(text: StoredText) -> list[dict[str, str]]:
    """A plain text is one message from the user, exactly as it stands. A conversation is cut at its turns."""
    marks = json.loads(text.turns) if text.turns else []
    if not marks:
        return [{"role": "user", "content": text.body}]
    body = text.body + "\n\n"
    starts = [0, *(offset for offset, _ in marks[1:]), len(body)]
    pieces = (body[start:end].removesuffix("\n\n") for start, end in pairwise(starts))
    return [_message(role, piece) for (_, role), piece in zip(marks, pieces, strict=True)]


def _message(role: str, piece: str) -> dict[str, str]:
    header, _, content = piece.partition("\n")
    if header.startswith(f"[{role}") and header.endswith("]"):
        return {"role": header[1:-1], "content": content}
    return {"role": role, "content": piece}
