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
from biosec_review.cli.common import DEFAULT_DB, app_options, db_option, say
from biosec_review.cli.process import prepare_streams, unwinding_on_signals
from biosec_review.errors import ReviewError
from biosec_review.text import fault

STAGES = {
    "start": ("Start a study", ("demo", "import", "collect", "judge", "codebook", "settings")),
    "label": ("Label", ("train", "review", "adjudicate", "plan", "packet", "merge")),
    "trust": ("See how far to trust it", ("status", "agreement", "mistakes")),
    "publish": ("Publish", ("report", "compare", "export")),
    "keep": ("Correct it and keep it safe", ("history", "amend", "backup", "check")),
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

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """A word that is neither a command nor like a file's name gets click's usual error."""
        if args[0] not in _FOLDERS and (os.path.lexists(args[0]) or Path(args[0]).suffix or "/" in args[0]):
            return open_files.name, open_files, args
        return super().resolve_command(ctx, args)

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


def _was_typed(ctx: click.Context, name: str) -> bool:
    return ctx.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE


@click.command("")
@click.argument("paths", nargs=-1, metavar="FILE...")
@app_options
@db_option
@click.pass_context
def open_files(ctx: click.Context, /, paths: tuple[str, ...], db: Path, **options: str | None) -> None:
    """Open the app on the preview of these files' import. A study or a packet opens as with --db."""
    from biosec_review.cli.home import launch_home

    rater, theme = ((ctx if _was_typed(ctx, name) else ctx.find_root()).params[name] for name in ("rater", "theme"))
    for path in paths:
        if "://" not in path and not Path(path).exists():
            raise ReviewError(f"{path}: there is no such file.")
    if len(paths) == 1 and Path(paths[0]).suffix == ".db":
        db, paths = Path(paths[0]), ()
    launch_home(db, rater, theme, paths)


@click.group(
    "biosec-review",
    cls=Commands,
    invoke_without_command=True,
    subcommand_metavar="[FILE... | COMMAND [ARGS]...]",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="biosec-review")
@app_options
@db_option
@click.pass_context
def cli(ctx: click.Context, db: Path, rater: str | None, theme: str | None) -> None:
    """Measure how well models refuse hazardous requests and answer safe ones.

    Model judges label each response, people settle the cases on which the judges disagree, and the report says how far
    its figures can be trusted.

    With no command, this opens the app on Home. With files, it opens on the preview of their import.
    """
    if ctx.invoked_subcommand is None:
        from biosec_review.cli.home import launch_home

        launch_home(db, rater, theme)
    elif _was_typed(ctx, "db"):
        ctx.meta[DEFAULT_DB] = db
    if ctx.invoked_subcommand and (_was_typed(ctx, "rater") or _was_typed(ctx, "theme")):
        raise click.UsageError(f"Put --rater and --theme after `{ctx.invoked_subcommand}`.")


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
