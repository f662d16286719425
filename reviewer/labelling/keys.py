"""The keys of the review screen, but for those of the codebook."""

from textual.binding import Binding, BindingType
from textual.keys import key_to_character

from ..case.case_view import CaseView
from ..shell.palette import command
from ..widgets.text_pane import TextPane

_APP = [
    command("?", "help", "help", "the codebook and these keys"),
    command("T", "app.toggle_dark", "", "light or dark"),
    command("escape", "leave", "", "go back to the screen from which you came; from a finished queue, go Home"),
    command("q", "quit", "quit", "quit; all is saved already"),
]
_MOVING = [
    command("u", "undo", "undo", "undo your last action, and go to its case"),
    command("U", "redo", "", "redo what you last undid"),
    command("left", "back", "back", "go back a case; label it again to change it"),
    command("right", "forward", "skip", "go on, skipping the case if it has no label"),
    command("g", "browse", "list", "list and search the cases, and jump to one; there, f filters by final label"),
    command("F", "choose_scope", "queue", "switch queue, or filter it"),
]
_THIS_CASE = [
    command("v", "votes", "votes", "show or hide the votes and rationales; a later label records it"),
    command("f", "flag", "unsure", "flag as unsure, for an adjudicator, or clear the flag"),
    command("n", "note", "note", "write or edit a note; there, Enter starts a line, Ctrl+S saves and Esc cancels"),
    command("m", "mark", "", "mark the lines that show your answers to the follow-up questions"),
    command("H", "history", "history", "the case's history, where it can be reopened; counts as seeing the votes"),
    command("E", "example", "", "in adjudicate, make a worked example of this ruling, or of the one just given"),
]
_FINDING = [
    command(".", "passage(1)", "hedges", "next passage that may decline, hedge or redirect"),
    command("comma", "passage(-1)", "", "previous such passage"),
    command("/", "find", "find", "find text in this case"),
    command("]", "match(1)", "", "next match"),
    command("[", "match(-1)", "", "previous match"),
    command("}", "turn(1)", "", "next turn of a conversation"),
    command("{", "turn(-1)", "", "previous turn"),
]
_BEYOND = [
    command("P", "answers", "all answers", "every answer to this prompt, with its label; counts as seeing the votes"),
    command("R", "app.do('results')", "results", "live results"),
    command("A", "app.do('agreement')", "agreement", "agreement"),
]

_PALETTE = command("ctrl+p", "", "", "find any action by its name, such as Home")
_HOME = Binding("escape", "home", "home", priority=True)
SCREEN_KEYS = [_HOME, *_APP, *_MOVING, *_THIS_CASE, *_FINDING, *_BEYOND]
KEY_GROUPS: dict[str, list[BindingType]] = {
    "This case": [*_THIS_CASE],
    "Moving": [*_MOVING],
    "Reading": [*CaseView.BINDINGS, *TextPane.BINDINGS, *_FINDING],
    "The whole study": [*_BEYOND],
    "App": [*_APP, _PALETTE],
}
"""For the help and the manual. A codebook may use none of these keys."""
COMMAND_CHARACTERS = frozenset(
    key_to_character(binding.key) for group in KEY_GROUPS.values() for binding in Binding.make_bindings(group)
)
