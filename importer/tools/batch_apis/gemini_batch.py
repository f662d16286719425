"""Gemini's batches. Vertex AI repeats each request beside its response, perhaps with no key."""

from typing import Any

from ...values.replies import Call, as_object
from ..tool import Json
from .batches import Requests, Results, read_calls

_REPLY = {"candidates", "promptFeedback", "prompt_feedback", "usageMetadata", "usage_metadata"}


def _key(record: Json) -> Any:
    return record.get("key", as_object(record.get("metadata")).get("key"))


def _has_request(record: Json) -> bool:
    return "contents" in as_object(record.get("request"))


class GeminiRequests(Requests):
    title = "Gemini batch requests"
    member = "request"

    @staticmethod
    def fits(record: Json) -> bool:
        return _has_request(record) and "response" not in record

    def id_of(self, record: Json) -> Any:
        return _key(record)


class GeminiResults(Results):
    title = "Gemini batch results"

    @staticmethod
    def fits(record: Json) -> bool:
        response = record.get("response")
        failed = isinstance(record.get("error") or record.get("status") or as_object(response).get("error"), dict)
        if _has_request(record):
            return failed or bool(record.get("status")) or isinstance(response, dict)
        return _key(record) is not None and (failed or not _REPLY.isdisjoint(as_object(response)))

    def belongs(self, record: Json) -> bool:
        return self.fits(record) or (_key(record) is not None and not {"response", "error"}.isdisjoint(record))

    def id_of(self, record: Json) -> Any:
        return _key(record)

    def calls(self, record: Json) -> list[Call]:
        response = as_object(record.get("response"))
        return read_calls(response and {"candidates": []} | response, record.get("error") or record.get("status"))
