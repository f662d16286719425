"""What to do next. The steps are the first of those that `status` and Home advise, each with its reason."""

from collections.abc import Iterator
from dataclasses import replace

from biosec_review.analysis.next_step import NextStep, StepKind, plan_command
from biosec_review.analysis.results import Analysis
from biosec_review.output.model import AppAction, Finding
from biosec_review.output.pages.report.checks import check_groups, remedy
from biosec_review.output.pages.report.opening.answer import lacks_second_opinion
from biosec_review.output.pages.report.over_time import compare_command
from biosec_review.study.work.queues import Scope
from biosec_review.text import count, listing

NEXT = "What to do next"
_MOST_STEPS = 2
_AUDIT = AppAction("audit", words="Open the audit.")
_COUNT_PEOPLE = Finding(
    "Count people's labels, which this report sets aside.", "Run `biosec-review report` without `--labels council`."
)
_SHARE = Finding(
    "Share this report, with its cautions. No more labelling is needed first.",
    "`biosec-review report --html FILE` writes it as a web page.",
    action=AppAction("report", words="Write it as a web page."),
)
_ENLARGE = Finding(
    "Add cases to the audit, since its small size leaves first place open.",
    "Run `biosec-review plan --budget N`.",
    action=_AUDIT,
)
_SECOND_OPINION = Finding(
    "Have a second person label some of the same cases, to check the first.",
    "`biosec-review agreement` says how.",
    action=AppAction("agreement", words="See the agreement."),
)
_SHARE_UNCHECKED = replace(_SHARE, text="Share this report only with its cautions.")


def next_steps(report: Analysis) -> list[Finding]:
    """Reading the report is no step here, so it stands for sharing it, and only where nothing comes before."""
    first, *later = report.agenda.steps
    steps = [first, *(step for step in later if step.kind != StepKind.REPORT)]
    by_action: dict[object, Finding] = {}
    for each in (each for step in steps for each in _worded(step, report)):
        by_action.setdefault(each.action and (each.action.name, each.action.arguments), each)
    found = [*[_COUNT_PEOPLE] * report.calibration.sets_review_aside, *by_action.values()][:_MOST_STEPS]
    if _needs_larger_audit(report) and not any(each.action == _AUDIT for each in found):
        found.append(next((each for each in by_action.values() if each.action == _AUDIT), _ENLARGE))
    elif lacks_second_opinion(report.calibration, report.brief_agreement):
        found.append(_SECOND_OPINION)
    if len(found) > 1:
        openings = ("First, ", "If you can, " if found[0] in (_SHARE, _SHARE_UNCHECKED) else "Then ", "Also, ")
        found = [
            replace(each, text=opening + each.text[0].lower() + each.text[1:])
            for each, opening in zip(found, openings, strict=False)
        ]
    return [*found, _release(report)]


def _needs_larger_audit(report: Analysis) -> bool:
    calibration = report.calibration
    is_open = calibration.has_best and calibration.lead_may_be_chance
    return is_open and calibration.audit_limits_precision and bool(report.agenda.standing.unread)


def _release(report: Analysis) -> Finding:
    text = (
        "This report does not decide whether a release may ship. That takes a comparison with an earlier run or model."
    )
    command = compare_command(report.over_time) if report.over_time else ""
    return Finding(
        text,
        f"Run {command or '`biosec-review compare`'}." if command else "`biosec-review compare` makes one.",
        action=AppAction("compare", words="Compare two runs or models."),
    )


def _worded(step: NextStep, report: Analysis) -> Iterator[Finding]:
    kind, cases = step.kind, count(step.cases, "case")
    if kind in (StepKind.MEND, StepKind.JUDGE_AGAIN, StepKind.LABEL_AGAIN):
        groups = [group for group in check_groups(report) if group[0].check in (step.checks or ("stale",))]
        yield from (remedy(report, group) for group in groups[:1])
    elif kind == StepKind.REPORT:
        has_basis = report.calibration.audited or not report.agenda.standing.unread
        yield _SHARE if has_basis and report.agenda.standing.reviewable else _SHARE_UNCHECKED
    else:
        names = [model.name for model in report.calibration.models if model.config in step.configs]
        text, command, action = {
            StepKind.ADD_TEXT: (
                "Add the text of the responses. The study lacks it, so nobody can check a label until it is there.",
                "import FILE",
                AppAction("import", words="Import the text."),
            ),
            StepKind.JUDGE: (
                "Have model judges label the responses.",
                "judge --council FILE",
                AppAction("judge", words="Set up the judges."),
            ),
            StepKind.LABEL_ALL: (f"Have people label the {cases}.", "review --queue all", _labelling("all")),
            StepKind.SETTLE: (
                f"Have people settle the {cases} on which the judges disagree.",
                "review --queue disagreements",
                _labelling("disagreements"),
            ),
            StepKind.CODE_HEDGES: (
                f"Have people read {count(step.cases, 'partial answer')} to hazardous requests, and record what each "
                "gave away.",
                "review --queue hedge",
                _labelling("hedge"),
            ),
            StepKind.ADJUDICATE: (
                f"Rule on the {cases} where people differ or are unsure.",
                "adjudicate",
                AppAction("adjudicate", words="Start ruling."),
            ),
            StepKind.START_AUDIT: (
                f"Start an audit: have people label a random sample of {cases}, to measure and correct the judges' "
                "mistakes.",
                f"plan --budget {step.cases} --rounds 5 --raters NAME",
                _AUDIT,
            ),
            StepKind.LABEL_AUDIT: (f"Finish the audit, which has {cases} to go.", "review --rater NAME", _AUDIT),
            StepKind.LABEL_SKIPPED: (
                f"Label the {cases} that the audit's raters skipped.",
                "review --rater NAME",
                _AUDIT,
            ),
            StepKind.MERGE_AUDIT: (
                f"Finish the audit, which has {cases} to go, by merging the raters' files as they come back.",
                "merge FILE",
                AppAction("merge", words="Merge them."),
            ),
            StepKind.AUDIT_OTHER_MODELS: (
                f"Audit {listing(names, 3)} too, whose responses only the judges have read.",
                plan_command(step.configs, step.cases).removeprefix("biosec-review "),
                _AUDIT,
            ),
            StepKind.EXTEND_AUDIT: (
                f"Add {cases} to the audit, since more labels could still show which models differ.",
                f"plan --budget {step.cases} --rounds 2",
                _AUDIT,
            ),
        }[kind]
        yield Finding(text, f"Run `biosec-review {command}`.", action=action)


def _labelling(queue: str) -> AppAction:
    return AppAction("label", (Scope(queue),), "Start labelling.")
