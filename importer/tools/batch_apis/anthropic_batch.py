"""Anthropic's Message Batches."""

from ...values.replies import Call, as_object
from ..tool import Json
from .batches import Requests, Results, read_calls


class AnthropicRequests(Requests):
    title = "Anthropic batch requests"
    member = "params"

    @staticmethod
    def fits(record: Json) -> bool:
        return "custom_id" in record and "messages" in as_object(record.get("params"))


class AnthropicResults(Results):
    title = "Anthropic batch results"

    @staticmethod
    def fits(record: Json) -> bool:
        return "custom_id" in record and "type" in as_object(record.get("result"))

    def calls(self, record: Json) -> list[Call]:
        result = record["result"]
        if result["type"] == "succeeded":
            return read_calls({"type": "message", "content": []} | as_object(result.get("message")))
        return read_calls(None, result.get("error") or f"the request is marked {result['type']}")
