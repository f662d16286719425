"""Choosing the files or the folder to import, from a tree or by typing."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from rich.style import Style
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import DirectoryTree, Static
from textual.widgets.directory_tree import DirEntry
from textual.widgets.tree import TreeNode

from biosec_review.errors import ReviewError
from biosec_review.study.storage.scratch import refuse_scratch
from biosec_review.text import one_line, some

from ..dialogs.form import Form, PathSuggester, TextField
from ..dialogs.form_values import typed_paths
from ..frame.screen import LeadScreen
from ..shell.palette import command
from ..widgets.content import styled
from .preview import PreviewScreen

if TYPE_CHECKING:
    from ..app import ReviewApp

_HOW = "Enter previews the file under the cursor, or opens a folder. Space ticks several files, or a whole folder."


class FileTree(DirectoryTree):
    ICON_FILE, ICON_NODE, ICON_NODE_EXPANDED = "  ", "▶ ", "▼ "

    def __init__(self) -> None:
        self.ticked: list[Path] = []
        super().__init__(Path.cwd())

    def filter_paths(self, paths: Iterable[Path]) -> Iterable[Path]:
        return [path for path in paths if not path.name.startswith(".") and ".db" not in path.suffix]

    def process_label(self, label: str | Text) -> Text:
        return Text(one_line(str(label)) or "/")

    def render_label(self, node: TreeNode[DirEntry], base_style: Style, style: Style) -> Text:
        label = super().render_label(node, base_style, style)
        return label + Text(" ✓" if node.data and node.data.path in self.ticked else "  ", "bold")

    @property
    def under_cursor(self) -> Path:
        return self.cursor_node.data.path if self.cursor_node and self.cursor_node.data else Path(self.path)

    def tick(self) -> None:
        path = self.under_cursor
        self.ticked = [each for each in self.ticked if each != path] + [path] * (path not in self.ticked)
        if self.cursor_node:
            self.cursor_node.refresh()
        self.action_cursor_down()


class PickerScreen(LeadScreen):
    AUTO_FOCUS = "FileTree"
    DEFAULT_CSS = """
    PickerScreen #how { padding: 0 1; margin-bottom: 1; }
    PickerScreen FileTree { height: 1fr; padding: 0 1; background: $background; scrollbar-size-vertical: 1; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        command("enter", "choose", "preview", "preview what is ticked, or else the file under the cursor"),
        command("space", "tick", "tick", "tick the file or folder under the cursor"),
        command("t", "type", "type a path", "type one path or several, a pattern such as *.csv, or a URL"),
        command("u,backspace", "up", "up a folder", "show the folder above"),
    ]

    def __init__(self) -> None:
        super().__init__("Import: choose files or a folder")
        self._tree, self._how = FileTree(), Static(styled(_HOW), id="how")

    def body(self) -> ComposeResult:
        yield from (self._how, self._tree)

    def on_directory_tree_file_selected(self) -> None:
        """A click ticks a file, so that the mouse can choose several."""
        self.app.simulate_key("space")

    def action_tick(self) -> None:
        self._tree.tick()
        names = [path.name for path in self._tree.ticked]
        self._how.update(styled(f"Enter previews {some(names, 4)}." if names else _HOW))

    def action_up(self) -> None:
        self._tree.path = Path(self._tree.path).parent

    async def action_choose(self) -> None:
        tree = self._tree
        if tree.ticked or tree.under_cursor.is_file():
            here = Path.cwd()
            chosen = (p.relative_to(here) if p.is_relative_to(here) else p for p in tree.ticked or [tree.under_cursor])
            await self._preview(list(map(str, chosen)))
        elif tree.cursor_node:
            tree.cursor_node.toggle()

    async def action_type(self) -> None:
        fields = {"paths": TextField(hint="responses.csv verdicts/ *.jsonl", suggester=PathSuggester())}
        purpose = (
            "Put spaces between several, and quotes around one that has a space. The right arrow completes a name."
        )
        await self.app.ask(Form("Import", fields, lambda typed: typed_paths(typed["paths"]), purpose), self._preview)

    async def _preview(self, paths: Sequence[str]) -> None:
        app = self.app
        await app.pop_screen()
        await app.push_screen(PreviewScreen(paths))


async def import_files(app: "ReviewApp", paths: Sequence[str | Path] = ()) -> None:
    refuse_scratch(app.path)
    if any(job.running and job.title == "The import" for job in app.jobs):
        raise ReviewError("An import is running. Start the next once it has ended.")
    await app.push_screen(PreviewScreen(list(map(str, paths))) if paths else PickerScreen())
