"""Telling words from commands, for someone who types a note while no box is open. The page has the same in prose.js."""

from math import inf

GAP = 0.6
"""Seconds within which a key belongs to the same word or sentence as the one before."""
_BETWEEN_WORDS = (" ", ".", ",")
_AT_ONCE = "njk"
"""These commands cannot harm a label, and what follows `n` goes into its box."""


class ProseGuard:
    """Reads the keys that are typed on a case. A key is its character, and Enter is a line break."""

    def __init__(self) -> None:
        self.gap = GAP
        self.tripped = False
        """Words were typed, so keys do nothing until Esc or a click."""
        self.reset()

    def reset(self) -> None:
        self.tripped = False
        self._last, self._at = "", -inf
        self._stray = False
        self.word_saved = False
        """Whether the word that is being typed began by saving a label, as "1st" would."""

    def is_prose(self, key: str, at: float, answers: bool, commands: bool) -> bool:
        """Whether a key goes on from one that meant nothing, or is a letter of the next word.

        `answers` and `commands` say what the key would do here.
        """
        last, since, after_stray = self._last, at - self._at, self._stray
        self._last, self._at, self._stray = key, at, not (answers or commands)
        if since >= self.gap or key.isdigit() or (last in _BETWEEN_WORDS and not after_stray):
            self.word_saved = False
        if key.isdigit() and answers:  # a slip of the finger, and then a class
            return False
        if after_stray:
            return since < (4 * self.gap if self._stray else self.gap)
        return since < self.gap and last in _BETWEEN_WORDS and answers

    def patience(self, key: str) -> float:
        """Seconds for which a command waits, to see whether it is the first letter of a word."""
        return self.gap * 2 / 3 if key.isalpha() and key not in _AT_ONCE else 0


def begins_word(command: str, following: str) -> bool:
    """A command that is repeated is no word, and nor is a flag with its note, or an undo before quitting."""
    if following.lower() == command.lower() or command + following in ("fn", "uq", "Uq", "fq", "vq"):
        return False
    return following.isalpha() or following in (" ", "'")
