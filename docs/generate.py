"""Writes the pages that come from the program itself: `python docs/generate.py`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from biosec_review.cli.main import STAGES, cli
from biosec_review.prompts import codebook
from biosec_review.reviewer.labelling.help import explained
from biosec_review.reviewer.labelling.keys import KEY_GROUPS

HERE = Path(__file__).parent
NOTICE = "<!-- Written by docs/generate.py. Change the program, then run that. -->"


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
        "`biosec-review COMMAND --help` adds each default and range. Results go to standard output, and all else to "
        "standard error. The exit status is 0 when done, 1 for bad input or state, 2 for wrong usage, 3 for a "
        "gate that failed in `compare`, and 4 for one that is undecided. "
        "Only `import`, `demo` and `merge` create a study.",
        f"## Shared options\n\n{_listed(shared)}",
    ]
    for name, command in commands.items():
        assert command
        options = [option for option in _options(command) if not option[0].startswith("--db")]
        also = ", ".join(f"`{option[0].split()[0]}`" for option in options if option in shared)
        arguments = [
            each.make_metavar(click.Context(command)) for each in command.params if each.param_type_name == "argument"
        ]
        parts += [f"## {' '.join([name, *arguments])}", command.get_short_help_str(200) + (also and f" Takes {also}.")]
        parts.append(_listed(option for option in options if option not in shared))
    return "\n\n".join(filter(None, parts)) + "\n"


def _entries(title: str, entries: Sequence[codebook.Entry]) -> str:
    rows = "\n".join(f"| `{entry.key}` | `{entry.name}` | {entry.meaning} |" for entry in entries)
    return f"## {title}\n\n| Key | Name | Meaning |\n|---|---|---|\n{rows}"


def codebook_page() -> str:
    book = codebook.BUILT_IN
    parts = [
        "# Codebook",
        NOTICE,
        "A study uses this codebook unless it sets [its own](rubric.md). `biosec-review codebook`, and `?` in the app, "
        "add the rules for deciding and the worked examples.",
        _entries("Classes, in ladder order", book.classes),
        _entries("Reasons", book.reasons),
        *(_entries(f"Content code `{each.name}`: {each.asks}", each.choices) for each in book.questions),
    ]
    return "\n\n".join(parts) + "\n"


def keys_page() -> str:
    parts = [
        "# Review keys",
        NOTICE,
        "`1` to `5` choose the class. A letter then gives the reason, or Enter gives none; either saves. Esc drops a "
        "class that has no reason yet. The [codebook](codebook.md) lists the letters. No command below uses one of "
        "them, so a slip of the finger runs nothing.",
    ]
    for group, bindings in KEY_GROUPS.items():
        rows = "\n".join(f"| `{'` `'.join(names)}` | {meaning} |" for names, meaning in explained(bindings))
        parts.append(f"## {group}\n\n| Key | Does |\n|---|---|\n{rows}")
    return "\n\n".join(parts) + "\n"


def pages() -> dict[str, str]:
    return {"commands.md": commands_page(), "codebook.md": codebook_page(), "keys.md": keys_page()}


if __name__ == "__main__":
    for name, text in pages().items():
        (HERE / name).write_text(text, encoding="utf-8")
