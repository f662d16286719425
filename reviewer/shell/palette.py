"""The keys of a screen, which also serve as commands in Textual's palette and as lines of help."""

import asyncio
from collections.abc import Iterator
from functools import partial
from typing import Any

from textual.app import SystemCommand
from textual.binding import Binding
from textual.command import CommandPalette
from textual.markup import escape
from textual.screen import Screen

_NAMES = {"left": "←", "right": "→", "up": "↑", "down": "↓", "pagedown": "PgDn", "pageup": "PgUp", "comma": ","}
_NAMES |= {
    "question_mark": "?",
    "slash": "/",
    "full_stop": ".",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
}
_NAMES |= {"left_curly_bracket": "{", "right_curly_bracket": "}"}


def command(key: str, action: str, hint: str, meaning: str) -> Binding:
    """The hint is for the footer, which leaves out a key that has none. The meaning is for the help and the palette."""
    return Binding(key, action, hint, tooltip=meaning, priority=True, key_display="enter" if key == "enter" else None)


def key_name(key: str) -> str:
    return _NAMES.get(key, key.capitalize() if len(key) > 1 else key)


def working_keys(screen: Screen[Any]) -> list[Binding]:
    """One binding for each thing that a key would do now, if its tooltip says what that is."""
    found: dict[str, Binding] = {}
    for active in screen.active_bindings.values():
        if active.enabled and active.binding.tooltip:
            found.setdefault(active.binding.action, active.binding)
    return list(found.values())


def key_commands(screen: Screen[Any]) -> Iterator[SystemCommand]:
    for binding in working_keys(screen):
        is_listed = binding.action.removeprefix("app.").startswith("do(")  # as one of the app's actions
        only_moves = binding.action.startswith(("move", "jump", "scroll"))
        if binding.action != "command_palette" and not (is_listed or only_moves):
            title = binding.tooltip[0].upper() + binding.tooltip[1:]
            press = partial(screen.app.simulate_key, binding.key)
            yield SystemCommand(escape(title), escape(f"Key: {key_name(binding.key)}"), press)


async def searched(palette: CommandPalette) -> None:
    """Wait for the search, so that an Enter which is typed ahead chooses from what was asked for."""
    while any(worker.node is palette and not worker.is_finished for worker in palette.workers):
        await asyncio.sleep(0.01)
