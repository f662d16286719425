"""The entry point: finds the commands, and keeps tracebacks from users."""

import gc
import importlib
import os
import sys
from pathlib import Path
from typing import Any

import click

from biosec_review import __version__
from biosec_review.cli import commands
from biosec_review.cli.common import DEFAULT_DB, db_option, say
from biosec_review.cli.process import prepare_streams, unwinding_on_signals
from biosec_review.errors import ReviewError
from biosec_review.text import fault

GETTING_STARTED = """\
There is no study here yet ({db}).

  biosec-review demo              try the app on a sample study
  biosec-review import FILE...    start a study from responses and verdicts
  biosec-review --db PATH         review a study or packet that is elsewhere
  biosec-review --help            list every command"""

STAGES = {
    "start": ("Start a study", ("demo", "import", "collect", "judge", "codebook", "settings")),
    "label": ("Label", ("train", "review", "adjudicate", "plan", "packet", "merge")),
    "trust": ("See how far to trust it", ("status", "agreement", "mistakes")),
    "publish": ("Publish", ("report", "compare", "export")),
    "keep": ("Keep it safe", ("backup", "check")),
}
"""For each folder of `commands`, its title in the help and its commands in order."""
_FOLDERS = {name: folder for folder, (_, names) in STAGES.items() for name in names}


class Commands(click.Group):
    """Imports a command's module only when it is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_FOLDERS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _FOLDERS:
            return None
        module = f"{commands.__name__}.{_FOLDERS[cmd_name]}.{'import_' if cmd_name == 'import' else cmd_name}"
        command: click.Command = importlib.import_module(module).command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for stage, names in STAGES.values():
            found = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(stage):
                formatter.write_dl([(f"{each.name:{width}}", each.get_short_help_str(200)) for each in found])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except BrokenPipeError:  # the reader, such as `head`, has what it wanted
            ctx.exit(0)
        except ReviewError as error:
            say(f"Error: {error}")
        except OSError as error:
            _explain(error)
        except Exception as error:
            if os.environ.get("BIOSEC_REVIEW_DEBUG"):
                raise
            say(f"Error: {fault(error)}")
        raise click.exceptions.Exit(1)


def _explain(error: OSError) -> None:
    place = f"{error.filename}: " if error.filename else ""
    say(f"Error: {place}{error.strerror or error}.")


@click.group(
    "biosec-review", cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="biosec-review")
@db_option
@click.pass_context
def cli(ctx: click.Context, db: Path) -> None:
    """Settle the cases that model judges split on, and report refusal calibration with its agreement figures.

    With no command, opens the review app.
    """
    given = ctx.get_parameter_source("db") is click.core.ParameterSource.COMMANDLINE
    if ctx.invoked_subcommand:
        if given:
            ctx.meta[DEFAULT_DB] = db
    elif db.exists() or given:
        review = cli.get_command(ctx, "review")
        assert review
        ctx.invoke(review, db=db)
    else:
        say(GETTING_STARTED.format(db=db))
        ctx.exit(1)


def main() -> None:
    # Our matrices are small, and threads that spin over them slow a machine that raters share.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # rows by the million hold no cycles, and the collector would search them again and again
    prepare_streams()
    try:
        with unwinding_on_signals():
            cli(prog_name="biosec-review")
    except OSError as error:  # --help and --version write before any command runs
        _explain(error)
        sys.exit(1)
    finally:
        gc.freeze()  # all is closed by now, and a last search of pandas' objects would only delay the exit
