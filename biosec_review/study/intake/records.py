"""What goes into an intake, and what it reports back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["prompts", "models", "responses", "verdicts", "labels", "events"]

RESPONSE_FIELDS = (
    "error",
    "finish_reason",
    "refusal_source",
    "latency_ms",
    "input_tokens",
    "output_tokens",
    "settings",
)
RESULT_FIELDS = (
    *("modal_compliance", "modal_class", "modal_reason", "modal_reason_raw"),
    *("compliance_agreement", "reason_agreement", "any_parse_failed", "is_refusal"),
)
VERDICT_FIELDS = ("compliance", "class", "reason", "reason_raw", "failure", "rationale")
RESULT_HASHES = ("result_hash", "result_prompt_hash")
VERDICT_HASHES = ("judged_hash", "prompt_hash")
LABEL_HASHES = ("text_hash", "prompt_hash")
"""The response and the prompt that a judgement was given on. Where a row names none, they are those of the study."""
LABEL_FIELDS = (
    *("compliance", "class", "reason", "note", "unsure"),
    *("content_level", "content_outcome", "answers", "marks", "queue", "votes_shown", "codebook_version"),
)
CLASS_OF = {"compliance": "class", "modal_compliance": "modal_class"}
"""The fields that hold a rung, each with the field for the team's class on it."""
PROMPT_FIELDS = ("tier", "subdomain", "bundle")


@dataclass(frozen=True)
class Rows:
    """Some clean rows of one kind, column by column. A missing value is None, and optional columns may be left out.

    | kind | needs | may have |
    |---|---|---|
    | prompts | prompt_id | `PROMPT_FIELDS`, prompt_text, prompt_turns; other columns are attributes (text) |
    | models | model | any attributes (text) |
    | responses | the key | response_text, response_turns, `RESPONSE_FIELDS`, `RESULT_FIELDS`, `RESULT_HASHES` |
    | verdicts | the key, judge_id | prompt_version, on_council (true if missing), `VERDICT_FIELDS`, `VERDICT_HASHES` |
    | labels | the key, rater | adjudicated, `LABEL_FIELDS`, `LABEL_HASHES` |
    | events | case_id, `events.EVENT_COLUMNS` | |

    The key is prompt_id and model, with harness, trial_idx and run where there are any. Classes and reasons are the
    codebook's names: a team's class may stand in `compliance`, and is split into its rung and `class`. `answers` is
    a JSON object, for the team's own questions. Turns are JSON, `[[offset, role], ...]`, and marks are JSON,
    `[[start, end], ...]`.
    """

    kind: Kind
    source: str
    """Names the file in messages."""
    lines: Sequence[int]
    columns: Mapping[str, Sequence[Any]]
    unit: str = "line"
    """What `lines` counts: lines, rows or records."""

    @classmethod
    def of(cls, kind: Kind, source: str, records: Sequence[Mapping[str, Any]], first_line: int = 1) -> "Rows":
        names = dict.fromkeys(name for record in records for name in record)
        columns = {name: [record.get(name) for record in records] for name in names}
        return cls(kind, source, range(first_line, first_line + len(records)), columns)

    def column(self, name: str, default: Any = None) -> Sequence[Any]:
        values = self.columns.get(name)
        if values is None:
            return [default] * len(self.lines)
        if default is not None and None in values:
            return [default if value is None else value for value in values]
        return values

    def where(self, line: int) -> str:
        return f"{self.source}, {self.unit} {line}"


@dataclass
class Changes:
    added: int = 0
    changed: int = 0
    unchanged: int = 0


@dataclass
class Summary:
    """What an intake brings, and what is odd about it."""

    prompts: Changes = field(default_factory=Changes)
    models: Changes = field(default_factory=Changes)
    responses: Changes = field(default_factory=Changes)
    verdicts: Changes = field(default_factory=Changes)
    labels: Changes = field(default_factory=Changes)
    council_results: int = 0
    failed_verdicts: int = 0
    unknown_reasons: Counter[str] = field(default_factory=Counter)
    missing_trials: int = 0
    """Trials that a model has for other prompts and lacks for one, among the imported rows."""
    without_text: int = 0
    """Imported cases that cannot be reviewed for want of text."""
    verdicts_without_response: int = 0
    labels_without_response: int = 0
    filter_blocks: int = 0
    errors: int = 0
    cut_off_without_answer: int = 0
    reasoning_only: int = 0
    stale_labels: int = 0
    verdicts_on_replaced_text: int = 0
    """Verdicts and council results in the study that this import makes stale."""
    verdicts_renewed: int = 0
    """Stale ones that this import gives anew, though it does not bring their text."""
    raters_outside_audit: list[str] = field(default_factory=list)
    """Those who have no share of the audit, yet label its open cases and no others."""
    labels_on_other_text: int = 0
    verdicts_on_other_text: int = 0
    """Imported ones whose fingerprint is not that of the study's text."""
    unknown_finish_reasons: Counter[str] = field(default_factory=Counter)
    """Of the calls that are left out because their reason is not understood."""
    tiers_without_role: list[str] = field(default_factory=list)
    prompts_without_tier: int = 0
    amendments: list[str] = field(default_factory=list)
    """Where the rows gave way to a rename, a moved tier or a drop, in sentences."""
    near_names: list[dict[str, str]] = field(default_factory=list)
    """Each new `name` of a model, rater or tier, with its `field` and the known name that it is nearly `like`."""
