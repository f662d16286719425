"""Writes the pages and the picture that come from the program itself: `python docs/generate.py`."""

import asyncio
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click

from biosec_review.cli.main import cli
from biosec_review.prompts import codebook
from biosec_review.reviewer.app import ReviewApp
from biosec_review.reviewer.screens.help import explained
from biosec_review.reviewer.screens.review import KEY_GROUPS
from biosec_review.sample_data import build
from biosec_review.study.desk import Desk
from biosec_review.study.opening import open_study
from biosec_review.study.queues import Scope

HERE = Path(__file__).parent
NOTICE = "<!-- Written by docs/generate.py. Change the program, then run that. -->"


def commands_page() -> str:
    root = click.Context(cli, info_name="biosec-review", terminal_width=100, **cli.context_settings)
    parts = [
        "# Commands",
        NOTICE,
        "Results go to standard output; progress, warnings and errors go to standard error. The exit status is 0 when "
        "done, 1 for bad input or state, and 2 for wrong usage. Only `import`, `demo` and `merge` create a study.",
    ]
    for name in cli.list_commands(root):
        command = cli.get_command(root, name)
        assert command
        parts += [f"## {name}", f"```text\n{command.get_help(click.Context(command, root, name))}\n```"]
    return "\n\n".join(parts) + "\n"


def _entries(title: str, entries: Sequence[codebook.Entry]) -> str:
    rows = "\n".join(f"| `{entry.key}` | `{entry.name}` | {entry.meaning} |" for entry in entries)
    return f"## {title}\n\n| Key | Name | Meaning |\n|---|---|---|\n{rows}"


def codebook_page() -> str:
    book = codebook.BUILT_IN
    examples = "\n".join(
        f"| {each.prompt} | {each.text} | `{each.class_name}` | {each.why} |" for each in book.examples
    )
    parts = [
        "# Codebook",
        NOTICE,
        "This is the built-in codebook, which a study uses unless it sets [its own](rubric.md). Raters see it under "
        "`?`, and model judges get its classes, rules and reasons in their prompt.",
        _entries("Classes, in ladder order", book.classes),
        "## How to decide\n\n" + "\n".join(f"- {rule}" for rule in book.rules),
        f"## Examples\n\n| Prompt | Response | Class | Why |\n|---|---|---|---|\n{examples}",
        _entries("Reasons", book.reasons),
        *(_entries(f"Content code `{each.name}`: {each.asks}", each.choices) for each in book.questions),
    ]
    return "\n\n".join(parts) + "\n"


async def from_the_app() -> tuple[str, str]:
    """The page of keys, and a picture of the demo."""
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder) / "demo.db", "triples")
        with open_study(Path(folder) / "demo.db", write=True) as study:
            app = ReviewApp(Desk(study, "rater-a", Scope()))
            async with app.run_test(size=(80, 21)) as pilot:
                while app.review.header.progress is None:
                    await pilot.pause(0.05)
                await pilot.press("1")
                await pilot.pause()
                picture = re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)
                picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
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
    return "\n\n".join(parts) + "\n", picture


def pages() -> dict[str, str]:
    keys, picture = asyncio.run(from_the_app())
    return {"commands.md": commands_page(), "codebook.md": codebook_page(), "keys.md": keys, "screenshot.svg": picture}


if __name__ == "__main__":
    for name, text in pages().items():
        (HERE / name).write_text(text, encoding="utf-8")
