"""What all screens share: keys are handled one at a time, each to its end, in the order typed."""

from inspect import isawaitable

from textual.screen import Screen

from biosec_review.reviewer.editor import Editor
from biosec_review.reviewer.keys import Key


class KeyedScreen(Screen[None], inherit_bindings=False):
    editor: Editor | None = None

    def keys(self) -> list[Key]:
        raise NotImplementedError

    def redraw(self) -> None:
        raise NotImplementedError

    def unbound(self, key: str) -> None:
        """A key that means nothing just now."""

    def live_keys(self) -> list[Key]:
        return self.editor.keys() if self.editor else self.keys()

    async def press(self, key: str) -> None:
        bound = next((entry for entry in self.live_keys() if key in entry.keys.split()), None)
        if bound:
            result = bound.action()
            if isawaitable(result):
                await result
        elif not self.editor:
            self.unbound(key)
        elif len(key) == 1 or key == "space":
            self.editor.type(" " if key == "space" else key)

    def paste(self, text: str) -> None:
        """Pasted text goes into an editor or nowhere. It is never taken for labels."""
        if self.editor:
            self.editor.type(" ".join(text.split()))
            self.redraw()

    def close(self) -> None:
        self.app.pop_screen()

    def on_mount(self) -> None:
        self.redraw()
