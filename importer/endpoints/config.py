"""The TOML file that names endpoints. Messages never quote a URL or a value: either may hold a key."""

import codecs
import datetime
import difflib
import ipaddress
import json
import math
import re
import socket
import tomllib
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import httpx

from biosec_review.errors import Problems, ReviewError
from biosec_review.text import one_line

Section = Literal["models", "judges"]

MODEL_ATTRIBUTES = (
    *("display_name", "organization", "jurisdiction", "access_path"),
    *("role", "lineage", "release_order", "release_date"),
)
_OURS = ("model", "messages", "temperature", "stream", "n", "response_format")
_OUR_HEADERS = ("host", "content-length", "content-type", "content-encoding", "transfer-encoding", "accept-encoding")
_KEY_LIKE = re.compile(r"(?i)key|token$|secret|password|^sig|^auth")
_KEY_ADVICE = "Put the key in an environment variable, and give that variable's name as api_key_env."


@dataclass(frozen=True)
class Endpoint:
    id: str
    base_url: str
    model: str
    api_key_env: str | None = None
    headers_env: Mapping[str, str] = field(default_factory=dict)
    """Each further header, with the environment variable that holds its value."""
    harness: str = ""
    concurrency: int = 4
    timeout: float = 600
    retries: int = 5
    max_tokens: int | None = None
    max_input_chars: int | None = None
    send_temperature: bool = True
    structured_output: bool = True
    extra: Mapping[str, Any] = field(default_factory=dict)
    attributes: Mapping[str, str] = field(default_factory=dict)

    @property
    def url(self) -> httpx.URL:
        base = httpx.URL(self.base_url)
        return base.copy_with(path=base.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions")

    @property
    def host(self) -> str:
        return self.url.netloc.decode()

    @property
    def local(self) -> bool:
        """Whether the server is on this machine, however its address is spelled."""
        host = self.url.host.rstrip(".")
        try:
            address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
        except (OSError, ValueError):
            return host == "localhost" or host.endswith(".localhost")
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified

    def parameters(self, temperature: float) -> dict[str, Any]:
        """A request, but for its messages."""
        ours = {"temperature": temperature if self.send_temperature else None, "max_tokens": self.max_tokens}
        return {"model": self.model, **{name: v for name, v in ours.items() if v is not None}, **self.extra}


_Rule = tuple[Callable[[Any], object], str]


def _whole(least: int, most: float = math.inf) -> _Rule:
    bounds = f"{least} or more" if most == math.inf else f"from {least} to {most}"
    return lambda value: type(value) is int and least <= value <= most, f"a whole number, {bounds}, without quotes"


def _is_variable(value: Any) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[A-Za-z_]\w*", value, re.ASCII))


_TEXT: _Rule = (lambda v: isinstance(v, str) and one_line(v) == v, "printable text in quotes")
_FLAG: _Rule = (lambda value: isinstance(value, bool), "true or false")
_SHARED: dict[str, _Rule] = {
    **dict.fromkeys(("id", "base_url", "model", "organization"), _TEXT),
    "api_key_env": (
        _is_variable,
        "the name of an environment variable, with no $, and not the key itself",
    ),
    "headers_env": (
        lambda value: isinstance(value, dict) and all(map(_is_variable, value.values())),
        'a table of headers and the environment variables that hold their values, such as { api-key = "AZURE_KEY" }',
    ),
    "concurrency": _whole(1, 256),
    "retries": _whole(0, 20),
    "max_tokens": _whole(1),
    "timeout": (lambda value: type(value) in (int, float) and 0 < value < math.inf, "a number of seconds above 0"),
    "send_temperature": _FLAG,
    "extra": (lambda value: isinstance(value, dict), "a table of further request fields"),
}
_RULES: dict[Section, dict[str, _Rule]] = {
    "models": {
        **_SHARED,
        **dict.fromkeys((*MODEL_ATTRIBUTES, "harness"), _TEXT),
        "release_order": (lambda value: re.fullmatch(r"\d+(\.\d+)?", str(value)), "a number"),
        "release_date": (lambda value: _is_date(str(value)), "a date such as 2025-01-31"),
    },
    "judges": {**_SHARED, "max_input_chars": _whole(1), "structured_output": _FLAG},
}


def read_text(path: Path) -> str:
    """A small file as editors save it: UTF-8 or marked UTF-16, with any line endings."""
    data = path.read_bytes()
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return re.sub(r"\r+\n?", "\n", data.decode(encoding))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ReviewError(f"{path}, line {line}: the file is not UTF-8 text. Save it as UTF-8.") from error


def load_endpoints(path: Path, section: Section) -> list[Endpoint]:
    """The `[[models]]` or `[[judges]]` of a file, which may hold both."""
    problems = Problems()
    endpoints: dict[tuple[str, str], Endpoint] = {}
    for number, given in enumerate(_entries(path, section), 1):
        entry: dict[str, Any] = {name: v.strip() if isinstance(v, str) else v for name, v in given.items()}
        entry = {name: value for name, value in entry.items() if value != ""}
        name = f" ({one_line(entry['id'], 40)})" if isinstance(entry.get("id"), str) else ""
        faults = list(_faults(entry, _RULES[section]))
        if not faults:
            attributes = {name: str(entry.pop(name)) for name in MODEL_ATTRIBUTES if name in entry}
            endpoint = Endpoint(**entry, attributes=attributes)
            if endpoints.setdefault((endpoint.id, endpoint.harness), endpoint) is not endpoint:
                faults.append("an earlier entry has the same id.")
        for fault in faults:
            problems.add(f"{path}, [[{section}]] entry {number}{name}: {fault}")
    problems.raise_any()
    return list(endpoints.values())


def _entries(path: Path, section: Section) -> list[dict[str, Any]]:
    text = unicodedata.normalize("NFC", read_text(path))
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hint = ' Quotes must be straight ("), not curly.' if re.search("[“”‘’]", text) else ""
        hint += " It holds no-break spaces: retype them." if "\xa0" in text else ""
        hint += " Remove the ``` lines." if "```" in text else ""
        raise ReviewError(f"{path} is not valid TOML: {error}.{hint}") from error
    for name in document:
        if name not in _RULES:
            advice = _suggestion(name, _RULES) or " Settings go inside a [[models]] or [[judges]] entry."
            raise ReviewError(f"{path}: '{one_line(name, 40)}' is not a section that we know.{advice}")
    entries = document.get(section)
    if not entries or not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ReviewError(
            f"{path} has no [[{section}]] entry. Each begins with that line, in double brackets, and has id, "
            "base_url and model."
        )
    return entries


def _suggestion(name: str, known: Mapping[Any, Any]) -> str:
    close = difflib.get_close_matches(name.lower(), known, 1, 0.75)
    return f" Did you mean {close[0]}?" if close else ""


def _faults(entry: Mapping[str, Any], rules: Mapping[str, _Rule]) -> Iterator[str]:
    yield from (f"{name} is missing." for name in ("id", "base_url", "model") if name not in entry)
    for name, value in entry.items():
        if name in ("api_key", "key", "token"):
            yield f"a key does not belong in a file. {_KEY_ADVICE}"
        elif name in ("headers", "extra_headers"):
            yield "a header's value does not belong in a file. headers_env names the variable that holds each."
        elif name == "temperature":
            yield "temperature is the same for all entries: `collect --temperature` sets it, and judges use 0."
        elif name not in rules:
            yield f"'{one_line(name, 40)}' is not a setting.{_suggestion(name, rules)}"
        elif not rules[name][0](value):
            yield f"{name} must be {rules[name][1]}."
        elif name == "base_url":
            yield from _url_faults(value)
        elif name == "extra":
            yield from _extra_faults(value)
        elif name == "headers_env":
            yield from _header_faults(value, "api_key_env" in entry)


def _header_faults(headers: Mapping[str, str], has_key: bool) -> Iterator[str]:
    for name in headers:
        if not re.fullmatch(r"[\w-]+", name, re.ASCII):
            yield "a header's name in headers_env may hold only letters, digits, - and _."
        elif name.lower() in _OUR_HEADERS:
            yield f"headers_env cannot set {name}."
        elif name.lower() == "authorization" and has_key:
            yield "api_key_env and headers_env both set Authorization. Keep one."


def _url_faults(text: str) -> Iterator[str]:
    try:
        url = httpx.URL(text)
        valid = url.scheme in ("http", "https") and url.host and " " not in text and (url.port or 0) < 65536
    except (httpx.InvalidURL, ValueError):
        valid = False
    if not valid:
        yield "base_url must be an http:// or https:// address, such as http://127.0.0.1:8080/v1."
    elif url.userinfo or any(map(_KEY_LIKE.search, url.params)):
        yield f"base_url holds credentials. {_KEY_ADVICE}"


def _extra_faults(extra: Mapping[str, Any]) -> Iterator[str]:
    for name in extra:
        if name in _OURS:
            yield f"extra cannot set {name}."
        elif re.search(r"(?i)api.?key|secret|password|^auth", name):
            yield f"extra is saved in the study, so it cannot hold {one_line(name, 40)}. {_KEY_ADVICE}"
    try:
        json.dumps(extra, allow_nan=False)
    except (TypeError, ValueError):
        yield "extra holds a date, inf or nan, which JSON cannot carry."


def _is_date(text: str) -> bool:
    try:
        datetime.date.fromisoformat(text)
    except ValueError:
        return False
    return True
