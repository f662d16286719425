"""`biosec-review train`"""

from pathlib import Path

import click

from biosec_review.cli.common import app_options, db_option, say, show
from biosec_review.cli.launch import is_light, require_terminal, run_app, who_is_here
from biosec_review.errors import ReviewError
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import practice


@click.command("train")
@app_options
@db_option
def command(rater: str | None, theme: str | None, db: Path) -> None:
    """Practise labelling on cases whose right answer is known."""
    with open_study(db, write=True) as study:
        rater = who_is_here(study, rater)
        lessons = practice.lessons(study, rater)
        if not lessons:
            raise ReviewError(
                "there is nothing to practise on. Rule on some cases in `biosec-review adjudicate`, or give the "
                "codebook examples."
            )
        require_terminal()
        from biosec_review.reviewer.practice.app import PracticeApp
        from biosec_review.reviewer.practice.words import parting_words, shortage

        sitting = practice.begin(study, rater, lessons)
        if status := run_app(PracticeApp(study, rater, lessons, sitting, is_light(theme))):
            raise click.exceptions.Exit(status)
        if words := shortage(lessons, study.codebook):
            say(words)
        show([" ".join(parting_words(study, rater, sitting))])
