"""Draws the manual's pictures from the samples, as the tutorial meets them: `python docs/pictures.py`."""

import asyncio
import io
import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner
from rich.console import Console
from rich.text import Text

from biosec_review.analysis.compare import compare_in
from biosec_review.cli.main import cli
from biosec_review.metrics.comparison.analysis import ComparisonOptions
from biosec_review.reviewer.app import ReviewApp
from biosec_review.reviewer.labelling.review import ReviewScreen
from biosec_review.reviewer.lists.flips import FlipsScreen
from biosec_review.study.storage.opening import creating, open_study
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.queues import DISPUTES, Scope

PICTURES = Path(__file__).resolve().parent / "pictures"
SAMPLES = PICTURES.parents[1] / "sample_data"
DB = Path("review.db")


def run(*arguments: object) -> str:
    result = CliRunner().invoke(cli, list(map(str, arguments)), env={"COLUMNS": "80"})
    assert result.exit_code == 0, result.output
    return result.stdout


def save(name: str, picture: str) -> None:
    """Without the links to fonts on the web."""
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    (PICTURES / name).write_text(picture.replace("<svg ", '<svg xml:space="preserve" ', 1), encoding="utf-8")


def of_command(command: str) -> str:
    console = Console(file=io.StringIO(), record=True, width=80)
    console.print(Text(run(command).rstrip()))
    return console.export_svg(title=f"biosec-review {command}")


async def of_app(start: Scope | FlipsScreen, *keys: str) -> str:
    with open_study(DB, write=True) as study:
        rater = "rater-a" if start == Scope() else "chair"
        app = ReviewApp(study, rater, ReviewScreen(Desk(study, rater, start)) if isinstance(start, Scope) else start)
        app.sees_waiting = True
        async with app.run_test(size=(80, 24)) as pilot:
            await pilot.pause(1)
            await pilot.press(*keys)
            await pilot.pause()
            return app.export_screenshot()


def main() -> None:
    with creating(DB, secret="sample triples"):  # so that the same cases come first each time
        pass
    run("import", SAMPLES / "triples", "--run", "2026-12")
    save("report.svg", of_command("report"))
    run("report", "--svg", "plots")
    shutil.copyfile("plots/safe-against-hazard.svg", PICTURES / "plot.svg")
    save("review.svg", asyncio.run(of_app(Scope(), "1")))
    save("adjudicate.svg", asyncio.run(of_app(Scope(DISPUTES))))
    run("import", SAMPLES / "next_month", "--run", "2027-01")
    comparison = compare_in(DB, ComparisonOptions({"run": ["2026-12"]}, {"run": ["2027-01"]}))
    flips = FlipsScreen([flip for pair in comparison.pairs for flip in pair.flips])
    save("flips.svg", asyncio.run(of_app(flips)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
