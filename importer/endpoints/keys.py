"""Reading API keys from the environment, and keeping them out of whatever a server sends back."""

import os
import re
from collections.abc import Iterable

from biosec_review.errors import ReviewError
from biosec_review.importer.endpoints.config import Endpoint

HIDDEN = "[key]"

_SHORTEST_SECRET = 8
"""Local servers take stand-ins such as `none`. Cutting those out of a response would damage it."""


def read_key(endpoint: Endpoint) -> str | None:
    variable = endpoint.api_key_env
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    # What does not look like a variable's name may be the key itself, pasted in its place.
    plain = re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) and max(map(len, variable.split("_"))) < 16
    shown = variable if plain else "that api_key_env names"
    if not key:
        raise ReviewError(f"{endpoint.id}: the environment variable {shown} is not set. It must hold the API key.")
    if not re.fullmatch(r"[!-~]+", key):
        raise ReviewError(f"{endpoint.id}: the environment variable {shown} holds characters that no API key has.")
    return key


class Scrubber:
    """Knows every key of a run, since a gateway that serves two endpoints may echo either."""

    def __init__(self, keys: Iterable[str | None]) -> None:
        self._keys = sorted({key for key in keys if key}, key=len, reverse=True)
        self._pieces = {
            piece
            for key in self._keys
            for piece in (key[:4], key[-4:], *(key[start : start + 6] for start in range(len(key) - 5)))
        }

    def text(self, text: str) -> str:
        """For what a model wrote: only a whole key goes."""
        for key in self._keys:
            if len(key) >= _SHORTEST_SECRET:
                text = text.replace(key, HIDDEN)
        return text

    def message(self, message: str) -> str:
        """For errors, which quote keys in part too (`sk-ab***wxyz`): every word with a piece of a key goes."""
        message = re.sub(r"(?<=://)[^/\s@]*@", "", self.text(message)[:2000])
        return " ".join(HIDDEN if any(piece in word for piece in self._pieces) else word for word in message.split())
