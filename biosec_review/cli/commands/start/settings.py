from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from biosec_review.cli.common import ProgressLine, Share, db_option, say
from biosec_review.operations.exclusions import orphans_warning
from biosec_review.operations.upkeep.settings import SettingChanges, change_settings
from biosec_review.study.records import catalog, identical_texts, raters
from biosec_review.study.records.endings import stop_reasons
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.text import one_line


@click.command("settings")
@click.option("--overlap", type=Share(), help="The share of cases that two people label, such as 0.2.")
@click.option("--seat", metavar="JUDGE", multiple=True, help="Let this judge vote on each response's label.")
@click.option("--unseat", metavar="JUDGE", multiple=True, help="Keep this judge's verdicts, but not as votes.")
@click.option(
    "--same-text",
    type=click.Choice([identical_texts.SHARE, identical_texts.APART]),
    help="With share, cases with the same prompt and response are shown once and have one label.",
)
@click.option("--exclude-rater", metavar="NAME", multiple=True, help="Set this person's labels aside. None is deleted.")
@click.option("--include-rater", metavar="NAME", multiple=True, help="Count this person's labels again.")
@click.option(
    "--check-share",
    type=Share(),
    help="Test raters by mixing in this share of cases with a known ruling, such as 0.05.",
)
@click.option("--pass-mark", type=Share(), help="The share of right answers that passes `train`.")
@click.option("--must-pass/--no-must-pass", default=None, help="Whether raters must pass `train` before they label.")
@click.option(
    "--stop-reason",
    metavar="REASON=ENDING",
    multiple=True,
    help="Say what a stop reason that we do not know means: answered, blocked, cut_off or failed. "
    "not_understood takes that back.",
)
@click.option(
    "--run-order", metavar="RUN", multiple=True, help="Name runs oldest first, where their names do not tell the order."
)
@db_option
def command(
    seat: tuple[str, ...],
    unseat: tuple[str, ...],
    same_text: str | None,
    exclude_rater: tuple[str, ...],
    include_rater: tuple[str, ...],
    stop_reason: tuple[str, ...],
    run_order: tuple[str, ...],
    db: Path,
    **numbers: Any,
) -> None:
    """Show or change which judges vote, which raters count, and how cases are handed out."""
    if not all("=" in each for each in stop_reason):
        raise click.BadParameter("write REASON=ENDING, such as other=blocked.", param_hint="--stop-reason")
    said = {reason: ending.strip().lower() for reason, _, ending in (each.rpartition("=") for each in stop_reason)}
    numbers = {name: value for name, value in numbers.items() if value is not None}
    changes = SettingChanges(numbers, seat, unseat, same_text, exclude_rater, include_rater, said, run_order)
    with open_study(db, write=any(changes)) as study:
        with ProgressLine() as progress:
            news = change_settings(study, changes, progress)
        for sentence in news:
            say(sentence)
        for line, meaning in _lines(study):
            click.echo(f"{one_line(line)}\n    {meaning}")
        if warning := orphans_warning(study):
            say(str(warning))


def _lines(study: Study) -> Iterator[tuple[str, str]]:
    """Each setting with its value, and what it means."""
    settings = study.settings
    voting, others = (", ".join(catalog.judge_list(study, seated)) or "none" for seated in (True, False))
    yield f"overlap: {settings.overlap:g}", "Two people label this share of the cases (--overlap)."
    yield f"council: {voting}", "These judges vote on each response's label (--seat)."
    yield f"other judges: {others}", "Their verdicts are kept, but they do not vote (--unseat)."
    yield f"same text: {settings.same_text}", "Identical cases are labelled apart, or share a label (--same-text)."
    yield f"check share: {settings.check_share:g}", "This share of a rater's cases have a known ruling (--check-share)."
    required = "required" if settings.must_pass else "not required"
    yield f"pass mark: {settings.pass_mark:g}, {required}", "This share of right answers passes practice (--pass-mark)."
    if meanings := stop_reasons.meanings(study):
        said = ", ".join(f"{reason}={ending}" for reason, ending in meanings.items())
        yield f"stop reasons: {said}", "A call that stops for such a reason counts in this way (--stop-reason)."
    if runs := list(filter(None, catalog.runs(study))):
        yield f"runs, oldest first: {', '.join(runs)}", "The report shows each model's latest run (--run-order)."
    excluded = ", ".join(raters.excluded(study)) or "none"
    yield f"excluded raters: {excluded}", "Their labels are kept, but are left out of the results (--exclude-rater)."
