"""Writes the pages that come from the program itself: `python docs/generate.py`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from biosec_review.cli.main import STAGES, cli
from biosec_review.prompts import codebook
from biosec_review.reviewer.labelling.help import explained
from biosec_review.reviewer.labelling.keys import KEY_GROUPS
from biosec_review.text import listing

REFERENCE = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by docs/generate.py. Change the program, then run that. -->"
EXIT_STATUSES = """| Exit status | Meaning |
|--:|---|
| 0 | The command did its work. |
| 1 | Something is wrong with the input or the study. |
| 2 | The command was used wrongly. |
| 3 | The [gate](../guides/release.md) of `compare` failed. |
| 4 | The gate of `compare` is undecided. |"""


def _options(command: click.Command) -> list[tuple[str, str]]:
    context = click.Context(command, info_name=command.name)
    options = [each for each in command.params if isinstance(each, click.Option)]
    return [record for option in options if (record := option.get_help_record(context))]


def _listed(options: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- `{flags}`: {meaning.partition('  [')[0]}" for flags, meaning in options)


def commands_page() -> str:
    """An option that several commands have in the same words is explained once."""
    commands = {name: cli.get_command(click.Context(cli), name) for _, names in STAGES.values() for name in names}
    uses = Counter(option for command in commands.values() if command for option in _options(command))
    shared = [option for option, n in uses.items() if n > 2]
    parts = [
        "# Commands",
        NOTICE,
        "With no command, `biosec-review` opens [the app](../guides/app.md). The commands below do the same work "
        "from a script. `biosec-review COMMAND --help` also gives each option's default and range.",
        "A command writes its results to standard output, and everything else to standard error. Only `import`, "
        "`demo` and `merge` create a study.",
        EXIT_STATUSES,
        "## Shared options",
        "Several commands take these options. Each command's entry says which of them it takes, apart from `--db`.",
        _listed(shared),
    ]
    for name, command in commands.items():
        assert command
        options = [option for option in _options(command) if not option[0].startswith("--db")]
        taken = [f"`{option[0].split()[0]}`" for option in options if option in shared]
        also = listing(taken, None) if taken else ""
        arguments = [
            each.make_metavar(click.Context(command)) for each in command.params if each.param_type_name == "argument"
        ]
        parts += [
            f"## {' '.join([name, *arguments])}",
            command.get_short_help_str(200) + (also and f" It takes {also}."),
        ]
        parts.append(_listed(option for option in options if option not in shared))
    return "\n\n".join(filter(None, parts)) + "\n"


def _entries(title: str, entries: Sequence[codebook.Entry]) -> str:
    rows = "\n".join(f"| `{entry.key}` | `{entry.name}` | {entry.meaning} |" for entry in entries)
    return f"## {title}\n\n| Key | Name | Meaning |\n|---|---|---|\n{rows}"


def codebook_page() -> str:
    book = codebook.BUILT_IN
    parts = [
        "# The built-in codebook",
        NOTICE,
        "A study uses this codebook unless you give it [your own](../guides/rubric.md). To read the rules for deciding "
        "and the worked examples too, press `?` on a case, or run `biosec-review codebook`.",
        _entries("Classes, in the order of the ladder", book.classes),
        _entries("Reasons", book.reasons),
        *(_entries(f"The follow-up question `{each.name}`: {each.asks}", each.choices) for each in book.questions),
    ]
    return "\n\n".join(parts) + "\n"


def keys_page() -> str:
    parts = [
        "# Labelling keys",
        NOTICE,
        "These keys work while you [label a case](../guides/labelling.md). The [codebook](codebook.md) lists the keys "
        "of the classes and reasons. None of the keys below is the letter of a reason, so a slip of the finger runs "
        "nothing. On any other screen, `?` lists that screen's keys.",
    ]
    for group, bindings in KEY_GROUPS.items():
        rows = "\n".join(f"| `{'` `'.join(names)}` | {meaning} |" for names, meaning in explained(bindings))
        parts.append(f"## {group}\n\n| Key | Does |\n|---|---|\n{rows}")
    return "\n\n".join(parts) + "\n"


def pages() -> dict[str, str]:
    return {"commands.md": commands_page(), "codebook.md": codebook_page(), "keys.md": keys_page()}


if __name__ == "__main__":
    for name, text in pages().items():
        (REFERENCE / name).write_text(text, encoding="utf-8")
