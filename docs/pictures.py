"""Draws the manual's pictures by following the tutorial: `python -m docs.pictures`."""

import asyncio
import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from biosec_review.cli.main import cli
from tests.support.driving import Driver
from tests.support.tutorial import follow_tutorial

PICTURES = Path(__file__).resolve().parent / "pictures"
SCREENS = ("preview", "review", "home", "results", "cases", "adjudicate", "audit", "gate", "flips")


def save_screen(name: str, ui: Driver) -> None:
    """Without the links to fonts on the web."""
    if name in SCREENS:
        picture = re.sub(r"@font-face \{.*?\}", "", ui.app.export_screenshot(), flags=re.DOTALL)
        picture = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
        (PICTURES / f"{name}.svg").write_text(picture, encoding="utf-8")


def main() -> None:
    Path("sample_data").symlink_to(PICTURES.parents[1] / "sample_data")
    asyncio.run(follow_tutorial(save_screen))
    result = CliRunner().invoke(cli, ["report", "--run", "2026-12", "--svg", "plots"])
    assert result.exit_code == 0, result.output
    shutil.copyfile("plots/safe-against-hazard.svg", PICTURES / "plot.svg")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
