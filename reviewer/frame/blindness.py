"""The one way in which a screen that shows single cases' or prompts' outcomes keeps a person's blind cases from them.

It asks `keep_blind` which cases to hide, and records the rest with `study.work.selection.reveal` before they show.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from biosec_review.study.reading import blind_cases
from biosec_review.study.storage.database import Study
from biosec_review.text import count

from ..dialogs.choice import ChoiceScreen, KeyChoice
from ..shell.background import in_background
from ..shell.type_ahead import Step

if TYPE_CHECKING:
    from ..app import ReviewApp


class HiddenCases(NamedTuple):
    held_back: frozenset[int] = frozenset()
    """All that await the person's label in an audit or a packet, whether or not they were asked about."""
    left_out: frozenset[int] = frozenset()
    """Those that wait in the person's queue, and that they chose not to see."""

    def allows(self, case_ids: Iterable[int]) -> bool:
        return not any(case_id in self.held_back or case_id in self.left_out for case_id in case_ids)


def hidden_words(held_back: int, left_out: int, noun: str = "case", *, exact: bool = True) -> str:
    """Says how many rows are missing, and why."""

    def subject(n: int) -> str:
        return count(n, f"more {noun} is", f"more {noun}s are")

    held = f"{'' if exact else 'Up to '}{subject(held_back)} held back for your blind label in an audit or a packet."
    left = f"{subject(left_out)} left out to keep your queue blind."
    return " ".join([held] * bool(held_back) + [left] * bool(left_out))


async def keep_blind(
    app: "ReviewApp", case_ids: Iterable[int], then: Callable[[HiddenCases], object], back: Step | None = None
) -> None:
    """Give `then` what to hide of these cases. If some wait in the person's queue, they choose first, or go `back`.

    Their choice holds until the app ends, or until `app.sees_waiting` is set to None again.
    """

    def look(study: Study) -> HiddenCases:
        held = blind_cases.held_back(study, app.rater)
        if app.sees_waiting:
            return HiddenCases(held)
        return HiddenCases(held, blind_cases.waiting(study, app.rater, set(case_ids)) - held)

    def chosen(sees: bool | None) -> None:
        if sees is not None:
            app.sees_waiting = sees
            app.before_next_key(partial(then, HiddenCases(hidden.held_back) if sees else hidden))
        elif back:
            app.before_next_key(back)

    hidden = await in_background(app.path, look)
    if hidden.left_out and app.sees_waiting is None:
        await app.push_screen(_question(len(hidden.left_out)), chosen)
    else:
        app.before_next_key(partial(then, hidden))


def _question(n: int) -> ChoiceScreen[bool]:
    words = (
        f"This would show the model and the votes of {count(n, 'case that waits', 'cases that wait')} for your blind "
        "label. Once you have seen a case, your label on it is recorded as not blind, and cannot measure agreement.\n\n"
        "Your choice holds until you quit. In a list, b changes it."
    )
    choices = [
        KeyChoice("l", "Leave them out, and keep my labels blind", False),
        KeyChoice("s", "See them", True),
        KeyChoice("b", "Go back", None),
    ]
    return ChoiceScreen("Blind cases are waiting", words, choices)
