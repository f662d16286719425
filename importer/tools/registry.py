"""Which tool wrote a JSON file, by its shape. A new tool needs a module, and a place in `TOOLS`."""

from collections.abc import Iterable, Sequence

from ..columns.nested import find_column
from ..columns.vocabulary import recognise
from .batch_apis.anthropic_batch import AnthropicRequests, AnthropicResults
from .batch_apis.gemini_batch import GeminiRequests, GeminiResults
from .batch_apis.openai_batch import OpenAIRequests, OpenAIResults
from .helm import Helm
from .inspect_ai.log import InspectLog
from .label_studio import LabelStudio
from .lm_eval import LmEval
from .promptfoo import Promptfoo
from .tool import Json, MappedReading, Tool

TOOLS: tuple[type[Tool], ...] = (
    *(InspectLog, Promptfoo, Helm, LmEval, LabelStudio),
    *(OpenAIResults, AnthropicResults, GeminiResults, OpenAIRequests, AnthropicRequests, GeminiRequests),
)
WRAPPERS = ("results",)
"""The members of a file's object that may hold a tool's list of records one level down, however long it is."""


def tool_of(records: Sequence[Json]) -> type[Tool] | None:
    """By the first record that fits one."""
    if any(map(_is_users_own, records)):
        return None
    return next((tool for record in records for tool in TOOLS if tool.fits(record)), None)


def _is_users_own(record: Json) -> bool:
    """A script that flattens a tool's file may keep some of its members, and its failed rows then look the same."""
    texts = (recognise(name) for name, cell in record.items() if isinstance(cell, str) and cell)
    return "prompt_id" in record or any(claim and claim.field == "response_text" for claim in texts)


def overruled_by(records: Iterable[Json], reading: MappedReading) -> str | None:
    """The flag that says where in these records the responses or classes are. They are then read as plain JSON."""
    members = list({name: None for record in records for name in record})
    return next((flag for name, flag in reading.mapping.contents.items() if find_column(members, name)), None)
