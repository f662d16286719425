"""Which tool wrote a JSON file, by its shape. A new tool needs a module, and a place in `TOOLS`."""

from collections.abc import Iterable

from ..fields.nested import find_column
from ..formats.table import Reading
from .anthropic_batch import AnthropicRequests, AnthropicResults
from .gemini_batch import GeminiRequests, GeminiResults
from .helm import Helm
from .inspect_log import InspectLog
from .label_studio import LabelStudio
from .lm_eval import LmEval
from .openai_batch import OpenAIRequests, OpenAIResults
from .promptfoo import Promptfoo
from .tool import Json, Tool

TOOLS: tuple[type[Tool], ...] = (
    *(InspectLog, Promptfoo, Helm, LmEval, LabelStudio),
    *(OpenAIResults, AnthropicResults, GeminiResults, OpenAIRequests, AnthropicRequests, GeminiRequests),
)
WRAPPERS = ("results",)
"""The members of a file's object that may hold a tool's list of records one level down, however long it is."""


def tool_of(records: Iterable[Json]) -> type[Tool] | None:
    """By the first record that fits one. Records with a `prompt_id` are the user's own."""
    fitting = (tool for record in records if "prompt_id" not in record for tool in TOOLS if tool.fits(record))
    return next(fitting, None)


def overruled_by(records: Iterable[Json], reading: Reading) -> str | None:
    """The flag that says where in these records the responses or classes are. They are then read as plain JSON."""
    members = list({name: None for record in records for name in record})
    return next((flag for name, flag in reading.mapping.contents.items() if find_column(members, name)), None)
