"""Errors whose message is written for the user."""

import re
import shlex
import sys
from collections.abc import Sequence

MAX_PROBLEMS = 20
_OPENING = re.compile(
    r"(a|an|another|cannot|entry|every|export|found|no|none|not|nothing|only|saving|several|stopped|the|there|this|two|"
    r"writing|you) "
)


def _capitalized(message: str) -> str:
    """In the shell a message follows "Error: ". Only a plain word that opens a sentence changes, and never a name."""
    return message[0].upper() + message[1:] if _OPENING.match(message) else message


class ReviewError(Exception):
    """Bad input or state. The message says what is wrong and, where it can, what to do."""

    @property
    def in_app(self) -> str:
        """The message as the app shows it."""
        return _capitalized(str(self))


class AdvisedError(ReviewError):
    """One whose remedy is a command or a flag in the shell, and something else in the app."""

    def __init__(self, problem: str, *, in_shell: str, in_app: str) -> None:
        super().__init__(f"{problem} {in_shell}".strip())
        self._in_app = f"{problem} {in_app}".strip()

    @property
    def in_app(self) -> str:
        return _capitalized(self._in_app)


class StudyError(ReviewError):
    """The study file cannot be read or written."""


class ParquetNotInstalled(ReviewError):
    """pyarrow is large and serves Parquet alone, so it is an extra."""

    def __init__(self, subject: str) -> None:
        install = shlex.join([sys.executable, "-m", "pip", "install", "biosec-review[parquet]"])
        super().__init__(f"{subject} needs pyarrow, which comes with the extra 'parquet'. Install it with `{install}`.")


class InputError(ReviewError):
    """One or more problems in files that were to be imported."""

    def __init__(self, problems: Sequence[str]) -> None:
        self.problems = list(problems)
        if len(self.problems) == 1:
            message = self.problems[0]
        else:
            heading = "the first" if len(self.problems) >= MAX_PROBLEMS else "found"
            message = "\n  ".join([f"{heading} {len(self.problems)} problems:", *self.problems])
        super().__init__(message)


class Problems:
    """Gathers an import's problems, so that the user can mend several at once. Raises when it is full."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, problem: str) -> None:
        self.found.append(problem)
        if len(self.found) >= MAX_PROBLEMS:
            raise InputError(self.found)

    def raise_any(self) -> None:
        if self.found:
            raise InputError(self.found)
