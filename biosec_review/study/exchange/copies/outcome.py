"""What a merge did, and the words for it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from biosec_review.text import count, one_line


@dataclass
class LabelChanges:
    """What one file did to the study's labels."""

    events: int = 0
    """The entries that the history gained."""
    new: int = 0
    changed: int = 0
    kept: int = 0
    """The file says something else, but the study's label is the later."""
    changed_text: int = 0
    """Cases whose new labels were given on other text than the study has."""
    older: int = 0
    """New labels that were given under an earlier version of the study's codebook."""
    foreign: int = 0
    """New labels that were given under a codebook that the study never had."""


@dataclass
class Carried:
    """Apart from the labels, things are counted under their noun in the singular."""

    labels: LabelChanges = field(default_factory=LabelChanges)
    new: Counter[str] = field(default_factory=Counter)
    changed: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
    """The other copy has another value, but the study's is the later."""
    undecided: Counter[str] = field(default_factory=Counter)
    """The other copy has another value, and nothing tells which is the later."""
    taken: list[str] = field(default_factory=list)
    """A sentence for each change that deserves its own."""
    left: list[str] = field(default_factory=list)
    """A sentence for each other thing that could not be carried."""
    diverged: bool = False
    """The study kept its own in place of something that the other copy would have kept."""

    @property
    def changes_study(self) -> bool:
        return bool(self.labels.events or +self.new or +self.changed or self.taken)

    def sentences(self) -> Iterator[str]:
        """About all but the labels."""
        for sentence, counts in (
            ("The study gains {}.", self.new),
            ("The study takes the other copy's version of {}.", self.changed),
            ("The study keeps its own, later version of {}.", self.kept),
            ("The study keeps its own version of {}, because nothing tells which copy's is later.", self.undecided),
        ):
            if +counts:
                yield sentence.format(", ".join(count(n, noun) for noun, n in (+counts).items()))
        yield from map(one_line, (*self.taken, *self.left))
