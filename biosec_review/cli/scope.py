"""The options that choose a queue's cases."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from biosec_review.study.work.queues import FILTERS

Command = TypeVar("Command", bound=Callable[..., Any])

_HELP = {"ending": "Only cases that ended so: answered, cut_off or seems_cut_off."}


def filter_options(command: Command) -> Command:
    for name in reversed(FILTERS):
        command = click.option(f"--{name}", help=_HELP.get(name, f"Only cases of this {name}."))(command)
    return command
