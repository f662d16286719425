"""A judgement belongs to the prompt and response that it was given on. It is stale while the study has others."""

import re
from typing import NamedTuple

from biosec_review.study.storage.hashing import text_hash

NO_ANSWER = text_hash("")
"""Stands for the first text of a case whose first call gave none, once another call has taken its place."""


class Fingerprint(NamedTuple):
    """The hashes of a prompt and a response. A text that the study did not have is None."""

    prompt: int | None
    response: int | None

    def __str__(self) -> str:
        """It starts with letters, so that no spreadsheet takes it for a number."""
        return "text-" + "-".join("none" if digest is None else f"{digest:016x}" for digest in self)

    @classmethod
    def parse(cls, text: str) -> "Fingerprint | None":
        match = re.fullmatch("text-(none|[0-7][0-9a-f]{15})-(none|[0-7][0-9a-f]{15})", text.strip().lower())
        if not match:
            return None
        return cls(*(None if digest == "none" else int(digest, 16) for digest in match.groups()))

    def contradicts(self, other: "Fingerprint") -> bool:
        return any(None not in pair and pair[0] != pair[1] for pair in zip(self, other, strict=True))


def _stale(response_hash: str, prompt_hash: str) -> str:
    """SQL about case `c` and its prompt `p`. A null hash means the first text. The view `last_events` agrees."""
    return f"""((c.first_hash IS NOT NULL AND coalesce({response_hash}, c.first_hash) IS NOT c.text_hash)
        OR (p.first_hash IS NOT NULL AND coalesce({prompt_hash}, p.first_hash) IS NOT p.text_hash))"""


def has_result(case: str) -> str:
    """SQL for whether a case was imported with a result that has no votes."""
    return f"(coalesce({case}.modal_compliance, {case}.is_refusal, {case}.any_parse_failed) IS NOT NULL)"


STALE_LABEL = _stale("l.text_hash", "l.prompt_hash")
STALE_VERDICT = _stale("v.judged_hash", "v.prompt_hash")
STALE_RESULT = f"({has_result('c')} AND {_stale('c.result_hash', 'c.result_prompt_hash')})"
