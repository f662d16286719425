"""The model of a batch call that failed, which only other rows can tell: perhaps those of a later file."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from pathlib import Path


class BatchModels:
    """What all the batch files of one import say. `model_of` is for when they have all been read."""

    def __init__(self, known: Collection[str] = ()) -> None:
        """`known` are the models that the study has."""
        self._known = known
        self.folders: dict[Path, BatchModels] = defaultdict(lambda: BatchModels(known))
        """The same of each folder's files alone, since two batches may use the same ids."""
        self.requested: dict[str, set[str]] = defaultdict(set)
        self.answered: dict[str, set[str]] = defaultdict(set)
        """The models, by the id of the request."""

    def model_of(self, request: str, in_file: Collection[str]) -> str | None:
        """None where it could be several."""
        asked = {self._as_answered.get(name) or self._as_known(name) for name in self.requested.get(request, ())}
        if len(in_file) == 1 and len(asked) != 1:
            return next(iter(in_file))
        found = asked or set(in_file) or self._all
        if len(asked) > 1:
            found = found - self.answered.get(request, set())
        return next(iter(found)) if len(found) == 1 else None

    def _as_known(self, name: str) -> str:
        dated = [model for model in self._known if re.fullmatch(rf"{re.escape(name)}-[\d-]{{4,10}}", model)]
        return dated[0] if len(dated) == 1 and name not in self._known else name

    @property
    def named(self) -> set[str]:
        """By a reply, or by the study."""
        return {*self._all, *self._known}

    @cached_property
    def _all(self) -> set[str]:
        return set().union(*self.answered.values())

    @cached_property
    def _as_answered(self) -> dict[str, str]:
        """A reply may name its model with a date that the request left out."""
        seen: dict[str, set[str]] = defaultdict(set)
        for request, names in self.requested.items():
            for answering in self.answered.get(request, ()):
                fitting = [name for name in names if answering.startswith(name.removeprefix("models/"))]
                if fitting or len(names) == 1:
                    seen[max(fitting or names, key=len)].add(answering)
        return {name: answering.pop() for name, answering in seen.items() if len(answering) == 1}
