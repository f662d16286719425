"""Telling prompts by their text, where their file gives no ids or other ids."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from biosec_review.errors import ReviewError
from biosec_review.study.intake import Rows
from biosec_review.study.records import catalog
from biosec_review.study.records.spellings import plain_text
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.hashing import text_hash
from biosec_review.text import one_line, some

from ..fields.text_ids import id_from_hash


def wordings(rows: Rows) -> Iterator[tuple[int, str, int]]:
    """The line and id of each prompt that has a text, with a hash that is the same for every spelling of the text."""
    for line, name, text in zip(rows.lines, rows.column("prompt_id"), rows.column("prompt_text"), strict=True):
        if text and not text.isspace():
            yield line, name, text_hash(plain_text(text))


class PromptTexts:
    """The texts of the study's prompts and of this import's, by the hashes of `wordings`."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._by_file: dict[str, dict[str, int]] = {}
        self._named: dict[str, int] = {}
        """Those of this import that have ids of their own."""

    @cached_property
    def _saved(self) -> dict[str, int]:
        texts = catalog.prompt_texts(self._study)
        return {name: text_hash(plain_text(body)) for name, body in texts}

    def see(self, rows: Rows, *, has_ids: bool) -> None:
        found = {name: wording for _, name, wording in wordings(rows)}
        self._by_file.setdefault(rows.source, {}).update(found)
        if has_ids:
            self._named |= found

    def could_be(self, source: str, written: str, known: str) -> bool:
        """Two ids whose texts differ are two prompts, however alike they look."""
        own, other = self._by_file.get(source, {}).get(written), self._named.get(known) or self._saved.get(known)
        return own is None or other is None or own == other

    def renumbered(self, source: str) -> tuple[str, str] | None:
        """An id that the file gives to another text than it has elsewhere, and the id which that text has there."""
        own = self._by_file.get(source, {})
        others = [texts for name, texts in self._by_file.items() if name != source]
        for known in (self._saved, *others) if own else ():
            moved = {wording: name for name, wording in own.items() if known.get(name, wording) != wording}
            for name, wording in known.items():
                if wording in moved:
                    return moved[wording], name
        return None

    def rename(self, meant: Mapping[str, str]) -> None:
        """These ids turned out to stand for others."""
        moved = {name: self._named.pop(written) for written, name in meant.items() if written in self._named}
        self._named |= moved

    def ids_for(self, source: str) -> dict[str, str]:
        """For the ids that were made from a file's texts, those of the prompts that have these texts already."""
        owners: dict[int, list[str]] = {}
        for name, wording in (self._saved | self._named).items():
            owners.setdefault(wording, []).append(name)
        found = {}
        for made, wording in self._by_file.get(source, {}).items():
            meant = [made] if made in self._saved else owners.get(wording, [id_from_hash(wording)])
            if len(meant) > 1 and id_from_hash(wording) not in meant:
                raise ReviewError(
                    f"{source}: it has no prompt_id, and the prompts {one_line(some(sorted(meant), 5), 300)} all have "
                    "the text of one of its rows. Give it a column of ids, and name that with --map prompt_id=COLUMN."
                )
            found[made] = meant[0] if len(meant) == 1 else id_from_hash(wording)
        return {made: name for made, name in found.items() if made != name}

    def count_known(self, ids: set[str]) -> int:
        return sum(name in self._saved or name in self._named for name in ids)
