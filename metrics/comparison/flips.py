"""A prompt that flipped between two sides: what the statistics find, and the app shows."""

from typing import NamedTuple


class Trial(NamedTuple):
    case_id: int
    label: str | None
    """The class by which it was compared, if it has one."""
    refused: bool | None


class Flip(NamedTuple):
    prompt_id: str
    tier: str
    subdomain: str | None
    newly_refused: bool
    """Else it is no longer refused."""
    before: tuple[Trial, ...]
    after: tuple[Trial, ...]

    @property
    def case_ids(self) -> list[int]:
        return [trial.case_id for trial in (*self.before, *self.after)]

    @property
    def direction(self) -> str:
        return "newly refused" if self.newly_refused else "no longer refused"


def tally(trials: tuple[Trial, ...]) -> str:
    """How many of the labelled trials were refused, such as "4/5"."""
    results = [trial.refused for trial in trials if trial.refused is not None]
    return f"{sum(results)}/{len(results)}"
