"""The row of keys."""

from textual.widgets import Footer


class SteadyFooter(Footer):
    """Textual builds its footer anew whenever the focus moves, which takes a key's whole time. This one looks first."""

    _shown: object = None

    async def recompose(self) -> None:
        if self.is_attached:
            active = self.screen.active_bindings.values()
            keys = [(each.binding, each.enabled) for each in active if each.binding.show]
            if keys != self._shown:
                self._shown = keys
                await super().recompose()
