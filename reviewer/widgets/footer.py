"""The line of keys at the foot of each screen."""

from textual.widgets import Footer


class KeyFooter(Footer):
    """Textual's footer builds all its keys anew at each change of screen or focus. This one waits until they differ."""

    _shown: object = None

    async def recompose(self) -> None:
        if not self.is_attached:
            return
        keys = [(each.binding, each.enabled) for each in self.screen.active_bindings.values() if each.binding.show]
        if keys != self._shown:
            self._shown = keys
            await super().recompose()
