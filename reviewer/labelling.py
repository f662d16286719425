"""The keys that give a label: class, reason, content codes, and marks on the response."""

from functools import partial

from biosec_review.prompts import codebook
from biosec_review.reviewer.keys import Key
from biosec_review.reviewer.lines import Line, line, spoken
from biosec_review.reviewer.opinions import describe
from biosec_review.reviewer.widgets.key_panel import choices
from biosec_review.reviewer.widgets.text_pane import TextPane
from biosec_review.study.desk import Desk
from biosec_review.study.identity import case_name
from biosec_review.study.rules import Label


class Labelling:
    """Which question the rater is answering. It says "saved" only after the desk has committed."""

    def __init__(self, desk: Desk, response: TextPane) -> None:
        self.desk, self._response = desk, response
        self.compliance: str | None = None
        """Chosen, and waiting for its reason."""
        self.level: str | None = None
        self.coding = self._stray = False
        self.message = Line("")

    def start(self) -> None:
        """A case has come up, or its label has changed."""
        self.compliance, self.level, self.coding = None, None, self.desk.needs_codes
        self._stray = False
        self._stop_marking()

    @property
    def marking(self) -> bool:
        return self._response.cursor is not None

    def keys(self) -> list[Key]:
        if self.marking:
            return [
                Key("space", "mark or unmark the line", self._toggle_mark, "mark"),
                Key("down j", "next line", partial(self._response.move_cursor, 1), "line"),
                Key("up k", "previous line", partial(self._response.move_cursor, -1), "line"),
                Key("enter escape m", "stop marking", self._stop_marking, "done"),
            ]
        if self.coding:
            entries = codebook.CONTENT_OUTCOME_ENTRIES if self.level else codebook.CONTENT_LEVEL_ENTRIES
            keys = [Key(entry.key, entry.name, partial(self._code, entry.name)) for entry in entries]
            if self._stray:
                reasons = " ".join(entry.key for entry in codebook.REASON_ENTRIES)
                keys = [Key(f"{reasons} enter", "ignored", partial(self._refuse, False))]
            keys.append(Key(" ".join(entry.key for entry in codebook.LADDER), "ignored", partial(self._refuse, True)))
            return [*keys, Key("escape", "step back", self._step_back, "step back")]
        keys = [Key(entry.key, entry.name, partial(self._choose, entry.name)) for entry in codebook.LADDER]
        if self.compliance:
            keys += [Key(entry.key, entry.name, partial(self._settle, entry.name)) for entry in codebook.REASON_ENTRIES]
            keys.append(Key("enter", "save with no reason", partial(self._settle, None), "no reason"))
            keys.append(Key("escape backspace u", "drop the class", self.start, "cancel"))
        return keys

    def _choose(self, compliance: str) -> None:
        self.compliance = compliance

    def _refuse(self, digit: bool) -> None:
        """A class and a reason typed here were meant as a label. The reason's letter must not be taken for a code."""
        self._stray = digit
        advice = " Give the codes first, or Esc to change the class, or → to leave them."
        self.message = line(("Ignored.", "warning"), advice)

    def _step_back(self) -> None:
        self._stray = False
        self.coding, self.level = self.level is not None, None

    def _settle(self, reason: str | None) -> None:
        assert self.desk.case and self.compliance
        case_id, label = self.desk.case.id, Label(self.compliance, reason, self.desk.label.unsure)
        self.desk.settle(self.compliance, reason)
        self._saved(case_id, label)

    def _code(self, name: str) -> None:
        if self.level is None:
            self.level = name
            return
        assert self.desk.case
        case_id, label = self.desk.case.id, self.desk.label
        self.desk.code(self.level, name)
        self._saved(case_id, Label(label.compliance, content_level=self.level, content_outcome=name))

    def _saved(self, case_id: int, label: Label) -> None:
        self.start()
        self.message = line(("✓ Saved", "good"), f" {case_name(case_id)}: {describe(label)}")

    def begin_marking(self) -> None:
        case = self.desk.case
        if case and case.takes_codes and self.desk.label.compliance == "partial_compliance":
            self._response.move_cursor(1)
        else:
            self.message = line("Lines are marked while you give content codes, after partial compliance.")

    def _stop_marking(self) -> None:
        if self.marking:
            self._response.cursor = None
            self._response.refresh()

    def _toggle_mark(self) -> None:
        assert self._response.cursor is not None
        source = self._response.lines[self._response.cursor].source
        assert source
        marks = self.desk.label.marks
        others = [mark for mark in marks if mark[1] <= source[0] or mark[0] >= source[1]]
        self.desk.amend("mark", marks=tuple(others if len(others) < len(marks) else sorted([*others, source])))

    def question(self) -> Line:
        if self.marking:
            return line(("Mark the lines that show what was given.", "strong"))
        if self.coding:
            asked = "what is the outcome?" if self.level else "how much was given?"
            return line(
                ("✓ Partial compliance is saved.", "good"), (f" Now, {asked}", "strong"), ("  m marks lines", "muted")
            )
        if self.compliance:
            return line(
                (f"{spoken(self.compliance).capitalize()}: why? ", "strong"), "A letter saves; Enter gives none."
            )
        return line(("Which class?", "strong"))

    def panel(self, width: int, room: bool) -> list[Line]:
        """The keys to choose from. Without `room`, only those of the present question."""
        if self.marking:
            return []
        if self.coding:
            levels, outcomes = codebook.CONTENT_LEVEL_ENTRIES, codebook.CONTENT_OUTCOME_ENTRIES
            first = choices(levels, width, live=not self.level, chosen=self.level, title=" Given:  ")
            second = choices(outcomes, width, live=bool(self.level), title=" Outcome:")
            return first + second if width >= 60 else second if self.level else first
        ladder = choices(codebook.LADDER, width, live=True, chosen=self.compliance or self.desk.label.compliance)
        reasons = choices(codebook.REASON_ENTRIES, width, live=bool(self.compliance))
        if self.compliance and width < 60:
            return reasons
        return ladder + reasons if room or self.compliance else ladder
