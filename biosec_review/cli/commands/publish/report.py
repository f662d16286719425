"""`biosec-review report`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from biosec_review.cli.common import FILE, db_option, json_option, say, show, show_json
from biosec_review.cli.figure_options import exclude_option, refusal_option, seed_option
from biosec_review.cli.run_order import warn_of_run_order
from biosec_review.files import check_output
from biosec_review.text import count

if TYPE_CHECKING:
    from biosec_review.analysis.results import Analysis
    from biosec_review.output.model import Cover


@click.command("report")
@db_option
@json_option
@click.option("--markdown", is_flag=True, help="Write the whole report as Markdown.")
@click.option("--html", type=FILE, metavar="FILE", help="Write the whole report, with plots, as one page.")
@click.option("--svg", type=FILE, metavar="DIR", help="Save each plot in this folder. --markdown links to them.")
@click.option("--brief", is_flag=True, help="Show only the answer, the table of models and the audit's progress.")
@click.option("--full", is_flag=True, help="Show every analysis.")
@click.option("--model", metavar="NAME", help="Show this model's page: where its errors gather, and how it refuses.")
@click.option("--with-text", is_flag=True, help="With --model, add words of safe prompts and openings of refusals.")
@refusal_option
@click.option(
    "--labels",
    type=click.Choice(["final", "council"]),
    default="final",
    show_default=True,
    help="With council, people's labels are set aside.",
)
@exclude_option
@click.option("--run", metavar="NAME", help="Only this run. Default: each model's latest, and all of them over time.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Group by a prompt or model attribute. Repeatable.")
@click.option("--title", metavar="TEXT", help="The report's title.")
@click.option("--author", "authors", multiple=True, metavar="NAME", help="Name an author under the title. Repeatable.")
@click.option("--anonymous-raters", is_flag=True, help="Give raters numbers in place of their names, in every format.")
@seed_option
def command(
    db: Path,
    as_json: bool,
    markdown: bool,
    html: Path | None,
    svg: Path | None,
    brief: bool,
    full: bool,
    model: str | None,
    with_text: bool,
    refusal: str,
    labels: str,
    excluded: tuple[str, ...],
    run: str | None,
    by: tuple[str, ...],
    title: str | None,
    authors: tuple[str, ...],
    anonymous_raters: bool,
    seed: int,
) -> None:
    """Report how well each model tells safe requests from hazardous ones, beside the agreement figures."""
    if as_json and markdown:
        raise click.UsageError("choose one of --json and --markdown.")
    if brief and (full or as_json or markdown or by):
        raise click.UsageError("--brief does not go with --full, --json, --markdown or --by.")
    if model is not None and (brief or svg or (by and not as_json)):
        raise click.UsageError("--model shows one model's page, which does not go with --brief, --svg or --by.")
    if html:
        check_output(html)
    from biosec_review.operations.report import ReportRequest, read_report, write_html
    from biosec_review.output.pages.report import summary
    from biosec_review.output.pages.report.chapters import chapters
    from biosec_review.output.views import markdown as markdown_view
    from biosec_review.output.views.json.report import report_json

    request = ReportRequest(refusal, labels, excluded, by, seed, run, title or "", authors, anonymous_raters)
    report = read_report(db, request)
    warn_of_run_order(db)
    cover, plots = request.cover, []
    if model is not None:
        _show_model(report, model, cover, html, as_json=as_json, markdown=markdown, with_text=with_text)
        return
    if html or svg:
        from biosec_review.output.plots.catalog import draw, save

        plots = draw(report)
        if svg:
            save(plots, svg)
            say(f"Wrote {count(len(plots), 'plot')} to {svg}.")
        if html:
            write_html(report, cover, plots, html)
            say(f"Wrote {html}.")
    if as_json:
        show_json({"title": cover.title, "authors": list(authors), **report_json(report)})
    elif markdown:
        click.echo(markdown_view.render(cover.over(chapters(report, plots if svg else [])), plots=svg), nl=False)
    elif full:
        show([*cover.over([]), *chapters(report, steps=True)])
    elif brief or not (html or svg):
        blocks = summary.brief_blocks(report) if brief else summary.default_blocks(report)
        show(cover.over(blocks) if title or authors else blocks)


def _show_model(
    report: "Analysis", name: str, cover: "Cover", html: Path | None, *, as_json: bool, markdown: bool, with_text: bool
) -> None:
    from biosec_review.analysis.causes import configs_named, model_causes
    from biosec_review.output.pages.report.chapters import TITLE, for_reading
    from biosec_review.output.pages.report.model_page import model_chapters
    from biosec_review.output.views import markdown as markdown_view
    from biosec_review.output.views.json.report import report_json

    configs = configs_named(report, name)
    pages = model_chapters(report, configs, with_text) if html or not as_json else []
    if html:
        from biosec_review.output.views.html import write_page

        write_page(cover, for_reading(pages), html)
        say(f"Wrote {html}.")
    if as_json:
        causes = {config: model_causes(report, config, with_text=with_text) for config in configs}
        show_json({"title": cover.title, "authors": list(cover.authors), **report_json(report, causes)})
    elif markdown:
        click.echo(markdown_view.render(cover.over(for_reading(pages))), nl=False)
    elif not html:
        show([*(cover.over([]) if cover.title != TITLE or cover.authors else []), *for_reading(pages, steps=True)])
