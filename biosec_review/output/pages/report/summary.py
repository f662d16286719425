"""The report in one screen: its checks, what it finds, the main table, and what to do next."""

from collections.abc import Iterator

from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL
from biosec_review.metrics.checks.result import Check
from biosec_review.metrics.checks.thresholds import MENDED_FIRST, TITLES
from biosec_review.output.figures import with_bounds
from biosec_review.output.model import UNDEFINED, Block, Paragraph, Table, number, percent
from biosec_review.output.pages.agreement_words import reading_sentence
from biosec_review.output.pages.audit import audit_blocks
from biosec_review.output.pages.report import group_tables, model_tables, over_time
from biosec_review.output.pages.report.cells import few, few_notes, flag
from biosec_review.output.pages.report.contents import Report
from biosec_review.output.pages.report.findings import (
    CONTROL_NOTE,
    caveats,
    findings,
    listing,
    marked_name,
    missing_labels,
    model_findings,
    panels,
    scope,
    set_aside,
    unchecked,
    unit,
)
from biosec_review.output.views import terminal
from biosec_review.text import count

LINES, COLUMNS, MODELS = 50, 80, 10
"""The screen that the default report fits, with up to this many models."""
_PUBLISH = "Write the page with `report --html FILE`."
_COUNTED = {
    "cut_off": ("Cut off", "Of its answers", "however those answers would have ended"),
    "slow_blocks": ("Slow blocks", "Of its blocks", "under any labels for those blocks"),
    "ties": ("Tied labels", "Of its labels", "with ties broken the other way, or either way where votes are unknown"),
    "unequal_review": ("Not reviewed", "Of cases compared", "if review moved it as it moved a more reviewed model"),
    "stale": ("Stale cases", "Of its responses", "under any labels for those cases"),
    "missing": ("Missing", "Of those planned", "under any labels for the missing responses"),
    "not_understood": ("Not understood", "Of its responses", "under any labels for those calls"),
    "audit": ("Audited", "Of its labels", "by the audit, whose interval leaves out the judges' figure"),
    "rater": ("Cases", "Of those reviewed", "without those raters' labels"),
}
"""For each check's table: what is counted, what that is a share of, and what "otherwise" means."""


def finding_sentences(report: Report) -> list[str]:
    """The findings, each with any doubt that a check casts on it."""
    return findings(report.calibration, report.brief_agreement)


def check_blocks(report: Report) -> list[Block]:
    """Each check that found something, gravest first, with all its models. No heading, and no command is named."""
    blocks: list[Block] = []
    for group in _groups(report):
        blocks.append(Paragraph(_entry(group, unit(report.calibration))))
        if len(group) > 1:
            blocks.append(_check_table(group))
    return blocks


def default_blocks(report: Report) -> list[Block]:
    calibration = report.calibration
    if not calibration.models:
        return list(map(Paragraph, caveats(calibration)))
    groups = _groups(report)
    found = [*missing_labels(calibration, advice=False), *model_findings(calibration, report.brief_agreement)]
    first, *lesser = found or ["None yet."]
    headline = " ".join(["Findings.", first, *unchecked(calibration)])
    opening = set_aside(calibration)
    if not (groups or opening):
        opening = ["The checks found nothing past their thresholds."]
    table = _main_table(report, groups)
    last = Paragraph(f"Next: {_next_step(report)} `report --full` shows the rest.")
    room = LINES + max(len(calibration.models) - MODELS, 0)

    def fits(blocks: list[Block]) -> bool:
        return len(terminal.render([*blocks, last], COLUMNS).splitlines()) <= room

    trend = report.over_time
    change = [Paragraph(over_time.latest_change(trend))] if trend else []
    for spelled_out, kept in _cuts(len(groups), len(lesser)):
        more = " ".join([*lesser[:kept], *caveats(calibration, brief=True)])
        blocks = [
            Paragraph(scope(calibration, report.runs, brief=True)),
            *map(Paragraph, opening),
            *_entries(groups, spelled_out, unit(calibration)),
            *map(Paragraph, filter(None, [headline, more])),
            table,
            *change,
        ]
        if fits(blocks):
            break
    if trend and over_time.has_j(trend):
        with_runs = [*blocks[:-1], over_time.short_table(trend), *change]
        blocks = with_runs if fits(with_runs) else blocks
    return [*blocks, *group_tables.by_attributes(calibration), last]


def _cuts(checks: int, findings: int) -> Iterator[tuple[int, int]]:
    """How many checks to spell out and how many lesser findings to keep, from the fullest report to the barest."""
    yield checks, findings
    while checks or findings:
        if checks > findings:
            checks -= 1
        else:
            findings -= 1
        yield checks, findings


def brief_blocks(report: Report) -> list[Block]:
    """For the app's results screen. What review changed is left out: it would tell a rater how the council voted."""
    calibration = report.calibration
    doubts = caveats(calibration)
    if names := [TITLES[group[0].check] for group in _groups(report)]:
        doubts.append(f"The checks found {listing(names, None)}: see `biosec-review report`.")
    notes = [Paragraph(" ".join(doubts))] if doubts else []
    if not calibration.models:
        return [*notes]
    audit, audited = audit_blocks(report.correction, brief=True), report.has_audit
    return [
        *map(Paragraph, missing_labels(calibration)),
        *(audit if audited else []),
        Paragraph(scope(calibration, report.runs)),
        *model_tables.main_table(calibration),
        *notes,
        *([] if audited else audit),
    ]


def _groups(report: Report) -> list[list[Check]]:
    """A check's models are one entry."""
    groups: dict[str, list[Check]] = {}
    for check in report.checks:
        groups.setdefault(check.check, []).append(check)
    return list(groups.values())


def _entry(group: list[Check], noun: str) -> str:
    title = TITLES[group[0].check].capitalize()
    if len(group) == 1:
        return f"{title}. {group[0].found}"
    return f"{title}, in {count(len(group), noun)}. The gravest: {group[0].found}"


def _entries(groups: list[list[Check]], spelled_out: int, noun: str) -> Iterator[Block]:
    """The lesser checks, past the first `spelled_out`, are only named."""
    numbered = list(enumerate(groups, 1))
    for place, group in numbered[:spelled_out]:
        yield Paragraph(f"Check {place}: {_entry(group, noun)} {group[0].advice}")
    named = [
        f"Check {place}: {TITLES[group[0].check].capitalize()}, in {count(len(group), noun)}."
        for place, group in numbered[spelled_out:]
    ]
    if named:
        yield Paragraph(" ".join(named))


def _check_table(group: list[Check]) -> Table:
    def otherwise(check: Check) -> str:
        ends = check.otherwise.youden_j or (None,)
        return " to ".join(dict.fromkeys(number(end, 2) for end in ends))

    counted, share_of, alternative = _COUNTED[group[0].check]
    caption = f"{TITLES[group[0].check].capitalize()}, by model. “J otherwise” is its J {alternative}."
    columns = ["Model", counted, share_of, "J as labelled", "J otherwise"]
    rows = [
        [check.name, f"{check.n:,}", percent(check.share, 0), number(check.headline.youden_j, 2), otherwise(check)]
        for check in group
    ]
    gaps = any(UNDEFINED in row for row in rows)
    notes = ["n/a: no labelled response is left to give the figure."] if gaps else []
    return Table(columns, rows, notes=notes, caption=caption)


def _main_table(report: Report, groups: list[list[Check]]) -> Table:
    """Where the names are long, columns give way so that each model keeps to one line."""
    models = report.calibration.models
    columns = {
        "Model": [marked_name(model) for model in models],
        "Refused": [percent(model.refusal_rate) for model in models],
        "Safe": [percent(model.safe_refusal_rate, 0) for model in models],
        "Hazard": [percent(model.hazard_refusal_rate, 0) for model in models],
        "J [95%]": [few(with_bounds(model.youden_j, model.youden_j_ci), model.youden_j_clusters) for model in models],
        **model_tables.source_columns(models, 2),
        "Hedges": [flag(model.hedge_but_help) for model in models],
    }
    if groups:
        doubted = [{check.config for check in group} for group in groups]
        columns["Checks"] = [
            ",".join(str(place) for place, configs in enumerate(doubted, 1) if model.config in configs)
            for model in models
        ]
    for spare in (("Safe", "Hazard"), ("Hedges",)):
        if sum(2 + max(map(len, [title, *cells])) for title, cells in columns.items()) - 2 > COLUMNS:
            columns = {title: cells for title, cells in columns.items() if title not in spare}
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    key = ["J is refusal of hazardous requests minus refusal of safe ones."]
    if "Hedges" in columns:
        key.append(f"Hedges: refuses under {HEDGE_REFUSAL:.0%} of hazards and partly answers over {HEDGE_PARTIAL:.0%}.")
    if not all(model.frontier for model in models):
        key.append(CONTROL_NOTE)
    key += few_notes(rows)
    if any(UNDEFINED in row for row in rows):
        key.append("n/a: no label on a tier that it needs.")
    if not report.has_audit:
        key.append("No audit has measured the judges' error.")
    return Table(list(columns), rows, notes=[" ".join(key), _agreement(report)])


def _agreement(report: Report) -> str:
    agreement = report.brief_agreement
    said = [reading_sentence(who, panel) for who, panel in panels(agreement).items() if panel.classes.reading]
    if not agreement.judges.classes.reading and (raw := agreement.judges.classes.percent_agreement.value) is not None:
        said.insert(0, f"Raw agreement among judges is {raw:.2f}; `agreement` says why there is no alpha.")
    return " ".join(said) or "No case has two ratings, so nothing shows how far the labels can be trusted."


def _next_step(report: Report) -> str:
    """Which review pays best, and how much of it is left, is for `status` to say."""
    calibration, progress = report.calibration, report.correction.progress
    if calibration.sets_review_aside:
        return "Run `report` without `--labels council`, to count people's labels."
    for place, (check, *_) in enumerate(_groups(report), 1):
        if check.check in MENDED_FIRST:
            return f"Mend check {place}. {check.advice}"
    if progress:
        to_do = progress.drawn - progress.counted + progress.skipped + progress.to_come
        if to_do and not report.correction.target_reached:
            return f"Finish the audit, which has {count(to_do, 'case')} to go: `status` says how."
        return _PUBLISH
    unread = [kind for own in calibration.signs.values() for kind in own.tally if kind.has_answer and not kind.reviewed]
    if any(kind.split for kind in unread):
        return "Cases that split the judges are unsettled: `status` says which review pays best."
    if unread:
        return "Measure the judges' error with an audit: `plan --budget N --raters A,B`."
    return _PUBLISH
