"""Options and output that commands share."""

import json
import logging
import math
import shutil
import sys
import textwrap
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self, TypeVar

import click

from biosec_review.output.model import Block
from biosec_review.text import one_line, visible

CommandFunction = TypeVar("CommandFunction", bound=Callable[..., Any])

DEFAULT_DB = "biosec_review.db"
"""Where `--db` is kept in the click context when it comes before the command's name."""
FILE = click.Path(path_type=Path, readable=False)


def _db(ctx: click.Context, param: click.Parameter, value: Path) -> Path:
    own = ctx.get_parameter_source("db") is click.core.ParameterSource.COMMANDLINE
    return Path(value if own else ctx.meta.get(DEFAULT_DB, value)).expanduser()


db_option = click.option(
    "--db",
    type=FILE,
    default="review.db",
    envvar="BIOSEC_REVIEW_DB",
    callback=_db,
    help="The study file. Default: $BIOSEC_REVIEW_DB, else review.db.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Write JSON.")


class Share(click.FloatRange):
    """A number from 0 to 1."""

    name = "share"

    def __init__(self) -> None:
        super().__init__(0, 1)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        share = super().convert(value, param, ctx)
        if math.isnan(share):
            self.fail(f"{value} is not a number from 0 to 1.", param, ctx)
        return share


def rater_name(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """A click callback: names are trimmed, so that a stray space does not make a second person."""
    if value is not None and (not value.strip() or one_line(value) != value):
        raise click.BadParameter("a name must be printable and not blank.")
    return value and value.strip()


def app_options(command: CommandFunction) -> CommandFunction:
    rater = click.option(
        "--rater",
        envvar="BIOSEC_REVIEW_RATER",
        callback=rater_name,
        help="Your name. Default: $BIOSEC_REVIEW_RATER, else your login name.",
    )
    theme = click.option(
        "--theme",
        type=click.Choice(["dark", "light"]),
        envvar="BIOSEC_REVIEW_THEME",
        help="The colours. Default: $BIOSEC_REVIEW_THEME, else dark unless the terminal says that it is light.",
    )
    return rater(theme(command))


def say(message: str) -> None:
    """Progress, warnings and errors go to standard error."""
    click.echo(visible(message), err=True)


class _Notices(logging.Handler):
    """What the library has to tell the user on its way, such as what an upgrade changed."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


logging.getLogger("biosec_review").addHandler(_Notices())


def show(blocks: Iterable[Block]) -> None:
    from biosec_review.output.views.terminal import render

    click.echo(render(blocks), nl=False)


def show_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2, allow_nan=False))


class ProgressLine:
    """Progress on standard error: one line that is rewritten on a terminal, else a line every few seconds."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._interval = 0.1 if self._live else 5.0
        self._last = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._clear()

    def __call__(self, what: str, done: int, total: int) -> None:
        """`total` is 0 where it is unknown; with `done` 0 too, `what` is a step that has no measure."""
        amount = f": {min(done / total, 1):.0%}" if total else f": {done:,}" if done else "…"
        self.show(one_line(what, 64) + amount, at_once=not done and (self._live or what.startswith("waiting")))

    def show(self, line: str, at_once: bool = False) -> None:
        if at_once or time.monotonic() - self._last >= self._interval:
            self._last = time.monotonic()
            width = shutil.get_terminal_size().columns
            click.echo(f"\r{line[: width - 1]}\x1b[K" if self._live else line, err=True, nl=not self._live)

    def say(self, message: str) -> None:
        """A message that stays, above the line."""
        self._clear()
        width = shutil.get_terminal_size().columns
        say(textwrap.fill(message, width, subsequent_indent="  ", break_on_hyphens=False) if self._live else message)

    def _clear(self) -> None:
        if self._live:
            click.echo("\r\x1b[K", err=True, nl=False)
