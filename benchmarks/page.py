"""How soon a packet's page shows the next case, in the system's Chromium.

    python -m benchmarks.page [--cases 500] [--median 20000]

Each wait runs from the key that saves a label, through the commit, to the end of the frame that draws the next case.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import click
from playwright.sync_api import sync_playwright

from benchmarks.data import write_study
from benchmarks.measure import OURS, process
from tests.support.browsing import QUIET, Tab

TARGET_MS = 50
STOPWATCH = """() => {
    let pressed;
    addEventListener("keydown", event => { pressed = event.timeStamp }, true);
    window.nextWait = () => window.waited = new Promise(resolve => {
        const observer = new MutationObserver(() => {
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
        });
        observer.observe(document.getElementById("reading"), {childList: true});
    });
}"""


def measure(page: Path, cases: int) -> tuple[float, list[float]]:
    """Seconds to open the page, and milliseconds to each next case. The profile is on disk, as a rater's is."""
    with sync_playwright() as playwright:
        options = {"executable_path": shutil.which("chromium"), "args": QUIET, "offline": True}
        with playwright.chromium.launch_persistent_context(page.with_name("profile"), **options) as context:
            started = time.perf_counter()
            tab = Tab(context, page)
            opening, waits = time.perf_counter() - started, []
            tab.press("Enter").page.evaluate(STOPWATCH)
            for _ in range(cases):
                tab.page.keyboard.press("4")
                tab.page.evaluate("() => { nextWait() }")
                time.sleep(0.07)
                tab.page.keyboard.press("s")
                time.sleep(0.07)
                waits.append(tab.page.evaluate("() => waited"))
            if tab.text("#progress-words") != f"{cases} of {cases} labelled":
                raise click.ClickException("The page did not save every label.")
    return opening, waits


@click.command()
@click.option("--cases", default=500, show_default=True)
@click.option("--median", default=20_000, show_default=True, help="Characters in a response.")
def main(cases: int, median: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        db, page = Path(name, "review.db"), Path(name, "page.html")
        process(*OURS, "import", *write_study(Path(name), 0.02 + cases / 10_000, median), "--db", db)
        cost = process(
            *OURS, "packet", "--rater", "simulated", "--queue", "all", "--size", cases, "-o", page, "--db", db
        )
        opening, waits = measure(page, cases)
        click.echo(
            f"{cases} cases, {page.stat().st_size / 1e6:.1f} MB: written in {cost.seconds:.1f} s, "
            f"opened in {opening:.1f} s.\n"
            f"Next case: median {statistics.median(waits):.0f} ms, 95th percentile "
            f"{statistics.quantiles(waits, n=20)[-1]:.0f} ms, slowest {max(waits):.0f} ms. "
            f"The target is {TARGET_MS} ms."
        )


if __name__ == "__main__":
    main()
