"""Reading API keys and headers from the environment, and keeping them out of whatever a server sends back."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from biosec_review.errors import ReviewError

from .entries import Endpoint

HIDDEN = "[key]"

_SHORTEST_SECRET = 8
"""Local servers take stand-ins such as `none`. Cutting those out of a response would damage it."""


@dataclass(frozen=True, repr=False)
class Secrets:
    headers: Mapping[str, str] = field(default_factory=dict)
    values: tuple[str, ...] = ()
    """What came from the environment."""


def read_secrets(endpoint: Endpoint) -> Secrets:
    headers = {
        name: _read(endpoint, variable, "headers_env", f"the header {name}", "[ -~]+")
        for name, variable in endpoint.headers_env.items()
    }
    values = tuple(headers.values())
    if endpoint.api_key_env is None:
        return Secrets(headers, values)
    key = _read(endpoint, endpoint.api_key_env, "api_key_env", "the API key", "[!-~]+")
    return Secrets(headers | {"Authorization": f"Bearer {key}"}, (*values, key))


def _read(endpoint: Endpoint, variable: str, setting: str, what: str, allowed: str) -> str:
    value = os.environ.get(variable, "").strip()
    # What does not look like a variable's name may be the key itself, pasted in its place.
    plain = re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) and max(map(len, variable.split("_"))) < 16
    shown = variable if plain else f"that {setting} names"
    if not value:
        raise ReviewError(f"{endpoint.id}: the environment variable {shown} is not set. It must hold {what}.")
    if not re.fullmatch(allowed, value):
        raise ReviewError(f"{endpoint.id}: the environment variable {shown} holds characters that {what} cannot have.")
    return value


class Scrubber:
    """Knows every key of a run, since a gateway that serves two endpoints may echo either."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = sorted(set(keys), key=len, reverse=True)
        self._long = [key for key in self._keys if len(key) >= _SHORTEST_SECRET]
        self._pieces = {
            piece
            for key in self._long
            for piece in (key[:4], key[-4:], *(key[start : start + 6] for start in range(len(key) - 5)))
        }

    def text(self, text: str) -> str:
        """For what a model wrote: only a whole key goes."""
        for key in self._long:
            text = text.replace(key, HIDDEN)
        return text

    def message(self, message: str) -> str:
        """For errors, which quote keys in part too (`sk-ab***wxyz`): every word with a piece of a key goes."""
        message = re.sub(r"(?<=://)[^/\s@]*@", "", self.text(message)[:2000])
        for key in self._keys:  # a short value, such as a header's `1`, goes only where it stands alone
            message = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", HIDDEN, message)
        return " ".join(HIDDEN if any(piece in word for piece in self._pieces) else word for word in message.split())
