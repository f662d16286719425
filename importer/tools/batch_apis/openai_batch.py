"""OpenAI's batches, of chat completions or of Responses. Azure and vLLM write the same."""

from ...values.replies import Call, as_object
from ..tool import Json
from .batches import Requests, Results, read_calls


class OpenAIRequests(Requests):
    title = "OpenAI batch requests"
    member = "body"

    @staticmethod
    def fits(record: Json) -> bool:
        return "custom_id" in record and isinstance(record.get("body"), dict)


class OpenAIResults(Results):
    title = "OpenAI batch results"

    @staticmethod
    def fits(record: Json) -> bool:
        response = record.get("response")
        failed = response is None and bool(record.get("error"))
        return "custom_id" in record and (failed or not {"body", "status_code"}.isdisjoint(as_object(response)))

    def calls(self, record: Json) -> list[Call]:
        response = as_object(record.get("response"))
        status = str(response.get("status_code"))
        return read_calls(response.get("body"), record.get("error"), int(status) if status.isdecimal() else 200)
