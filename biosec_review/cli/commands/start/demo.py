import shlex
from pathlib import Path

import click

from biosec_review.cli.common import DEFAULT_DB, app_options, say
from biosec_review.cli.home import launch_home
from biosec_review.cli.launch import require_terminal
from biosec_review.sample_data import SAMPLES, build, is_sample
from biosec_review.study.storage.scratch import scratch_folder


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
        require_terminal()
        with scratch_folder() as folder:
            build(Path(folder) / "demo.db", sample)
            launch_home(Path(folder) / "demo.db", rater, theme)
        say("That was a scratch copy. `biosec-review demo --db demo.db` keeps one, to export and report on.")
        return
    if not is_sample(db, sample):
        build(db, sample)
    if no_ui:
        say(f"The sample study is in {db}. Try `biosec-review report --db {shlex.quote(str(db))}`.")
    else:
        launch_home(db, rater, theme)
