"""Keys and opaque case ids."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

from biosec_review.text import one_line

ID_LIMIT = 1 << 63


class Config(NamedTuple):
    """One run of a model under one harness: what gets a row in the report."""

    model: str
    harness: str = ""
    run: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.model, self.harness, self.run and f"run {self.run}")))


@dataclass(frozen=True)
class OfConfig:
    """The start of any result that is about one `Config`."""

    model: str
    harness: str
    run: str

    @property
    def config(self) -> Config:
        return Config(self.model, self.harness, self.run)


class Key(NamedTuple):
    prompt_id: str
    model: str
    harness: str = ""
    trial_idx: int = 0
    run: str = ""

    @property
    def config(self) -> Config:
        return Config(self.model, self.harness, self.run)

    def __str__(self) -> str:
        harness = f", harness {self.harness}" if self.harness else ""
        run = f", run {self.run}" if self.run else ""
        return one_line(f"prompt {self.prompt_id}, model {self.model}{harness}{run}, trial {self.trial_idx}", 300)


def shown_names(given: Mapping[str, str | None]) -> dict[str, str]:
    """For each model's id, the display name that it was given, unless it has none or shares it with another model."""
    names = {model: name if name and name.strip() else model for model, name in given.items()}
    uses = Counter(names.values())
    return {model: name if uses[name] == 1 else model for model, name in names.items()}


def case_ids(secret: str) -> Callable[[tuple[str, str, str, int, str]], int]:
    """The function from a key to its case id. Ids are random to anyone without the secret; queues run in id order."""
    keyed = blake2b(digest_size=8, key=secret.encode())

    def case_id(key: tuple[str, str, str, int, str]) -> int:
        prompt_id, model, harness, trial, run = key
        digest = keyed.copy()
        if run:  # a key without one starts with a digit
            digest.update(f"run {len(run)},{run}".encode())
        digest.update(f"{len(prompt_id)},{len(model)},{trial},{prompt_id}{model}{harness}".encode())
        return int.from_bytes(digest.digest()) >> 1

    return case_id


def case_name(case_id: int) -> str:
    """The id as people see it."""
    return f"{case_id:016x}"[-10:]
