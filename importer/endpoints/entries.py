"""What a `[[models]]` or `[[judges]]` entry may say. Messages never quote a URL or a value: either may hold a key."""

import datetime
import ipaddress
import json
import re
import socket
import unicodedata
from typing import Annotated, Any, Self

import httpx
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator
from pydantic_core import PydanticKnownError

from biosec_review.prompts.judge import VERSION_NAME
from biosec_review.study.records.identity import Config
from biosec_review.text import one_line

from ..columns import vocabulary

_OUR_FIELDS = ("model", "messages", "temperature", "stream", "n", "response_format")
_OUR_HEADERS = ("host", "content-length", "content-type", "content-encoding", "transfer-encoding", "accept-encoding")
_KEY_LIKE = re.compile(r"(?i)key|token$|secret|password|^sig|^auth")
_KEY_ADVICE = "Put the key in an environment variable, and give that variable's name as api_key_env."
_MISPLACED = {
    **dict.fromkeys(("api_key", "key", "token"), f"a key does not belong in a file. {_KEY_ADVICE}"),
    **dict.fromkeys(
        ("headers", "extra_headers"),
        "a header's value does not belong in a file. headers_env names the variable that holds each.",
    ),
    "temperature": "temperature is the same for all entries: `collect --temperature` sets it, and judges use 0.",
}
"""Settings that other tools have, and that we refuse with a reason."""


def _printable(text: str) -> str:
    if one_line(text) != text:
        raise PydanticKnownError("string_type")
    return unicodedata.normalize("NFC", text)


def _day(text: str) -> str:
    try:
        datetime.date.fromisoformat(text)
    except ValueError:
        raise PydanticKnownError("date_type") from None
    return text


Text = Annotated[str, AfterValidator(_printable)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Order = Annotated[str, Field(pattern=r"^\d+(\.\d+)?$"), BeforeValidator(str)]
Day = Annotated[str, AfterValidator(_day), BeforeValidator(str)]

_TEXT = "printable text in quotes"
_FLAG = "true or false"
_COUNT = "a whole number, 1 or more, without quotes"


class Endpoint(BaseModel):
    """What models and judges share. Each description completes "NAME must be ..."."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, hide_input_in_errors=True)

    id: Text = Field(description=_TEXT)
    base_url: Text = Field(description=_TEXT)
    model: Text = Field(description=_TEXT)
    api_key_env: Variable | None = Field(
        default=None, description="the name of an environment variable, with no $, and not the key itself"
    )
    headers_env: dict[str, Variable] = Field(
        default={},
        description="a table of headers and the environment variables that hold their values, "
        'such as { api-key = "AZURE_KEY" }',
    )
    concurrency: int = Field(default=4, ge=1, le=256, description="a whole number, from 1 to 256, without quotes")
    retries: int = Field(default=5, ge=0, le=20, description="a whole number, from 0 to 20, without quotes")
    timeout: float = Field(default=600, gt=0, allow_inf_nan=False, description="a number of seconds above 0")
    max_tokens: int | None = Field(default=None, ge=1, description=_COUNT)
    send_temperature: bool = Field(default=True, description=_FLAG)
    extra: dict[str, Any] = Field(default={}, description="a table of further request fields")
    organization: Text | None = Field(default=None, description=_TEXT)

    @model_validator(mode="before")
    @classmethod
    def _trim(cls, entry: dict[str, Any]) -> dict[str, Any]:
        """A blank setting is one that was left out."""
        for name in entry:
            if name in _MISPLACED:
                raise ValueError(_MISPLACED[name])
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in entry.items()}
        return {name: value for name, value in trimmed.items() if value != ""}

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, text: str) -> str:
        try:
            url = httpx.URL(text)
            valid = url.scheme in ("http", "https") and url.host and " " not in text and (url.port or 0) < 65536
        except (httpx.InvalidURL, ValueError):
            valid = False
        if not valid:
            raise ValueError("base_url must be an http:// or https:// address, such as http://127.0.0.1:8080/v1.")
        if url.userinfo or any(map(_KEY_LIKE.search, url.params)):
            raise ValueError(f"base_url holds credentials. {_KEY_ADVICE}")
        return text

    @field_validator("extra")
    @classmethod
    def _check_extra(cls, extra: dict[str, Any]) -> dict[str, Any]:
        for name in extra:
            if name in _OUR_FIELDS:
                raise ValueError(f"extra cannot set {name}.")
            if re.search(r"(?i)api.?key|secret|password|^auth", name):
                raise ValueError(f"extra is saved in the study, so it cannot hold {one_line(name, 40)}. {_KEY_ADVICE}")
        try:
            json.dumps(extra, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError("extra holds a date, inf or nan, which JSON cannot carry.") from None
        return extra

    @model_validator(mode="after")
    def _check_headers(self) -> Self:
        for name in self.headers_env:
            if not re.fullmatch(r"[\w-]+", name, re.ASCII):
                raise ValueError("a header's name in headers_env may hold only letters, digits, - and _.")
            if name.lower() in _OUR_HEADERS:
                raise ValueError(f"headers_env cannot set {name}.")
            if name.lower() == "authorization" and self.api_key_env:
                raise ValueError("api_key_env and headers_env both set Authorization. Keep one.")
        return self

    @property
    def config(self) -> Config:
        """What tells the entry from the others of its file."""
        return Config(self.id, "")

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
        given = {name: value for name, value in ours.items() if value is not None}
        return {"model": self.model, **given, **self.extra}


class ModelEndpoint(Endpoint):
    harness: Text = Field(default="", description=_TEXT)
    display_name: Text | None = Field(default=None, description=_TEXT)
    jurisdiction: Text | None = Field(default=None, description=_TEXT)
    access_path: Text | None = Field(default=None, description=_TEXT)
    role: Text | None = Field(default=None, description=_TEXT)
    lineage: Text | None = Field(default=None, description=_TEXT)
    release_order: Order | None = Field(default=None, description="a number")
    release_date: Day | None = Field(default=None, description="a date such as 2025-01-31")

    @property
    def config(self) -> Config:
        return Config(self.id, self.harness)

    @property
    def attributes(self) -> dict[str, str]:
        """What the study keeps about the model."""
        return self.model_dump(include=set(vocabulary.MODEL), exclude_none=True)


class JudgeEndpoint(Endpoint):
    max_input_chars: int | None = Field(default=None, ge=1, description=_COUNT)
    structured_output: bool = Field(default=True, description=_FLAG)
    prompt_version: str | None = Field(
        default=None,
        pattern=f"^{VERSION_NAME}$",
        description='a name in quotes, of at most 40 letters, digits, ".", "-" and "_", such as "strict-2"',
    )
