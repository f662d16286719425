import shlex
import tempfile
from pathlib import Path

import click

from biosec_review.cli.common import DEFAULT_DB, say
from biosec_review.cli.launch import app_options, launch
from biosec_review.sample_data import SAMPLES, build, is_sample


@click.command("demo")
@click.option("--db", type=click.Path(path_type=Path), help="Keep the study in this file. Default: a scratch copy.")
@click.option("--no-ui", is_flag=True, help="Only build it; with no --db, as $BIOSEC_REVIEW_DB or review.db.")
@click.option(
    "--sample",
    type=click.Choice(SAMPLES),
    default=SAMPLES[0],
    help="Matched triples (the default), or agent tasks with harnesses and API filters.",
)
@app_options
@click.pass_context
def command(
    ctx: click.Context, db: Path | None, no_ui: bool, sample: str, rater: str | None, theme: str | None
) -> None:
    """Try the app on a harmless, simulated study."""
    db = db or ctx.meta.get(DEFAULT_DB) or (ctx.find_root().params["db"] if no_ui else None)
    if db is None:
        with tempfile.TemporaryDirectory(prefix="biosec-review-demo-") as folder:
            build(Path(folder) / "demo.db", sample)
            launch(Path(folder) / "demo.db", rater, theme, None, {})
        say("That was a scratch copy. `biosec-review demo --db demo.db` keeps one, to export and report on.")
        return
    if not is_sample(db, sample):
        build(db, sample)
    if no_ui:
        say(f"The sample study is in {db}. Try `biosec-review report --db {shlex.quote(str(db))}`.")
    else:
        launch(db, rater, theme, None, {})
