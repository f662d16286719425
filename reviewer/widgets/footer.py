"""The row of keys."""

from textual.app import ComposeResult
from textual.widgets import Footer


class SteadyFooter(Footer):
    """Textual builds its footer anew whenever the focus moves, which takes a key's whole time. This one looks first."""

    _shown: object = None

    async def recompose(self) -> None:
        if self.is_attached:
            active = self.screen.active_bindings.values()
            keys = [(each.binding, each.enabled) for each in active if each.binding.show], self.app.size.width
            if keys != self._shown:
                self._shown = keys
                await super().recompose()

    def compose(self) -> ComposeResult:
        """A key that would be cut is left to the help. The palette's lies over the right end."""
        keys = list(super().compose())
        room = self.app.size.width + 1
        for key in sorted(keys, key=lambda key: not key.has_class("-command-palette")):
            room -= len(f"{getattr(key, 'key_display', '')} {getattr(key, 'description', '')} ")
            if room < 0:
                keys.remove(key)
        yield from keys

    def on_resize(self) -> None:
        if self._shown is not None:
            self.call_later(self.recompose)
