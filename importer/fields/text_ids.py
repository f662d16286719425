"""Ids for prompts that come without one."""

from collections.abc import Sequence
from functools import cached_property

from biosec_review.study.records import catalog
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.hashing import text_hash

from ..values.conversation import Flat, Message, flatten, role_of
from .cells import Cells


def id_from_hash(digest: int) -> str:
    return f"text-{digest:016x}"[:17]


def ids_from(cells: Cells, texts: Sequence[str | None]) -> list[str | None]:
    """These are of each text as it is written. `matching` then joins the spellings of one text."""
    ids = {text: id_from_hash(text_hash(text)) if text and text.strip() else None for text in set(texts)}
    for at, text in enumerate(texts):
        if not ids[text] and at not in cells.bad:
            cells.complain(at, "the prompt is blank, and there is no prompt_id")
    return [ids[text] for text in texts]


class FollowUps:
    """Conversations that open alike and go on with different questions are different prompts."""

    def __init__(self, study: Study) -> None:
        self._study = study

    def prompt(self, opening: Sequence[Message], rest: Sequence[Message]) -> Flat:
        """The opening, and all that the user says later. A study that knows it by its opening alone keeps to that."""
        first = flatten(opening)
        later = [message for message in rest if role_of(message) == "user" and _is_speech(message)]
        if not later or id_from_hash(text_hash(first.text or "")) in self._by_opening:
            return first
        return flatten([*opening, *later])

    @cached_property
    def _by_opening(self) -> set[str]:
        return catalog.prompts_named_by_opening(self._study)


def _is_speech(message: Message) -> bool:
    """Some providers send a tool's result as a message of the user's."""
    flat = flatten([message])
    return bool(flat.text) and (flat.turns is None or '"user"' in flat.turns)
