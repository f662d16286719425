"""The model of a batch call that failed, which only other rows can tell: perhaps those of a later file."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property


class BatchModels:
    """What all the batch files of one import say. `model_of` is for when they have all been read."""

    def __init__(self) -> None:
        self.requested: dict[str, set[str]] = defaultdict(set)
        self.answered: dict[str, set[str]] = defaultdict(set)
        """The models, by the id of the request."""

    def model_of(self, request: str, in_file: Collection[str]) -> str | None:
        """None where it could be several."""
        asked = {self._as_answered.get(name, name) for name in self.requested.get(request, ())}
        if len(in_file) == 1 and len(asked) != 1:
            return next(iter(in_file))
        found = asked or set(in_file) or self._all
        if len(asked) > 1:
            found = found - self.answered.get(request, set())
        return next(iter(found)) if len(found) == 1 else None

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
