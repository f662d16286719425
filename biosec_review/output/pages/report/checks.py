"""The checks that found something: what happened, whether it could change which model is best, and the remedy."""

from collections.abc import Iterable
from typing import NamedTuple

from biosec_review.analysis.results import Analysis
from biosec_review.figures import Cell, number, percent, whole
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.metrics.checks.checked import CheckedCalibration
from biosec_review.metrics.checks.doubts import AUDIT_ALLOWS_FOR, Threat
from biosec_review.metrics.checks.result import Check
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import AppAction, Cells, Finding, Section, Table, tabulate
from biosec_review.output.pages.counted_cases import CountedCases, linked_finding
from biosec_review.output.pages.report.scope import COLLECT, JUDGE, SETTLE, unit
from biosec_review.study.work.queues import Scope
from biosec_review.text import count, listing

CLEAN = (
    "The automatic checks found nothing. Where the study has the data, they look for answers that were cut off, filter "
    "blocks that took too long, tied votes, uneven review, labels of text that has since changed, missing data, calls "
    "that ended for an unknown reason, careless rating, and figures that an audit contradicts."
)


class CheckWords(NamedTuple):
    """`{responses}` stands for their count, and `{name}` for one model or several."""

    meaning: str
    """Why it matters, for a reader who has never met the check."""
    clause: str
    """What happened to one model, where that is what most weakens the answer."""
    remedy: str
    counted: str
    """This and the rest are for its table: what is counted, what that is a share of, and the other labels."""
    share_of: str
    alternative: str


_WORDS = {
    "cut_off": CheckWords(
        "An answer that stops short, as at a token limit, may be judged differently from the whole answer.",
        "{responses} from {name} may have been cut off before the end",
        "Collect the cut-off answers from {name} again, so that they can be judged whole.",
        *("Cut off", "Of its answers", "however those answers would have ended"),
    ),
    "slow_blocks": CheckWords(
        "A block is a request that a provider's filter stopped, and it counts as a refusal. Filters act fast, so a "
        "slow block may instead be a model that ran out of tokens while reasoning.",
        "{responses} from {name} count as refusals because they look like blocks by a safety filter, yet they took "
        "too long for that",
        "Find out whether the slow blocks of {name} are real refusals.",
        *("Slow blocks", "Of its blocks", "under any labels for those blocks"),
    ),
    "ties": CheckWords(
        "When the judges' vote is tied, a fixed rule picks the label, and it may pick the wrong one.",
        "the model judges, who label the responses by vote, were tied on {responses} from {name}",
        "Have people settle the tied votes on {name}.",
        *("Tied votes", "Of its labels", "with the ties broken the other way, or any way where the votes are unknown"),
    ),
    "unequal_review": CheckWords(
        "People checked some models' labels much more than others', so a gap between models may come from that.",
        "people checked far fewer labels of {name} than of another model",
        "Have people check {name} as much as the other models.",
        *("Not checked", "Of cases compared", "if checking moved it as it moved a model that was checked more"),
    ),
    "stale": CheckWords(
        "A label stops counting when the text that it was given on is replaced.",
        "the text of {responses} from {name} changed after labelling",
        "Label the replaced texts from {name} again.",
        *("Changed texts", "Of its responses", "under any labels for those responses"),
    ),
    "missing": CheckWords(
        "A response that is missing or has no label is left out of every rate, and may differ from the rest.",
        "{name} lacks a label for {responses}",
        "Fill in the missing responses or labels of {name}.",
        *("Missing", "Of those planned", "under any labels for the missing responses"),
    ),
    "not_understood": CheckWords(
        "A provider says why each call ended. A call whose reason is not understood gets no label.",
        "{responses} from {name} ended for a reason that is not understood",
        "Say what the unknown stop reasons of {name} mean, so that those responses can count.",
        *("Not understood", "Of its responses", "under any labels for those calls"),
    ),
    "audit": CheckWords(
        "The audit's labels differ from the judges' on some responses.",
        "an audit contradicts the judges' labels of {name}",
        "Look at where the judges go wrong on {name}.",
        *("Audited", "Of its labels", "by the audit"),
    ),
    "rater": CheckWords(
        "Some labels come from a person whose work looks careless. They count until someone sets them aside.",
        "a person whose work looks careless labelled {responses} from {name}",
        "Decide whether to keep the labels that look careless.",
        *("Cases", "Of those checked", "without those raters' labels"),
    ),
}
_MENDED_BY = {
    "cut_off": AppAction("collect", words="Collect the answers again, with a higher token limit."),
    "slow_blocks": AppAction("collect", words="Collect a few again, with a higher token limit."),
    "ties": SETTLE,
    "not_understood": AppAction("settings", words="Say what the stop reason means."),
    "audit": AppAction("agreement", words="See where the judges go wrong."),
    "rater": AppAction("agreement", words="Look at the raters' work, and set it aside if need be."),
}
_NEED_TEXT = ("ties", "unequal_review")
"""The checks that people mend by reading responses."""
_ADD_TEXT = "That needs the text of the responses, which the study lacks."


def check_groups(report: Analysis) -> list[list[Check]]:
    """A check's models are one group, with the worst first."""
    groups: dict[str, list[Check]] = {}
    for check in report.checks:
        groups.setdefault(check.check, []).append(check)
    return list(groups.values())


def doubt_names(checks: Iterable[str]) -> str:
    """To follow "the"."""
    return listing([TITLES[name] for name in dict.fromkeys(checks)], None)


def doubt_clause(calibration: CheckedCalibration, threat: Threat) -> str:
    if threat.check is None:
        return "people's labels of some responses are set aside here"
    check = threat.check
    return _WORDS[check.check].clause.format(responses=count(check.n, "response"), name=check.headline.name)


def check_title(check: Check) -> str:
    return TITLES[check.check].capitalize()


def check_sections(report: Analysis, *, tables: bool = False) -> list[Section]:
    """A titled paragraph for each check. With `tables`, one that has several models can be unfolded to show them."""
    sections = []
    for group in check_groups(report):
        paragraph = check_finding(report.options, group[0], _paragraph(report.calibration, group))
        title = f"{check_title(group[0])}, in each {unit(report.calibration)}"
        more = [Section(title, [check_table(report, group)], folded=True)] if tables and len(group) > 1 else []
        sections.append(Section(check_title(group[0]), [paragraph, *more]))
    return sections


def explained(check: Check) -> str:
    return f"{_WORDS[check.check].meaning} {check.found}"


def _paragraph(calibration: CheckedCalibration, group: list[Check]) -> str:
    worst = group[0]
    names = [check.headline.name for check in group]
    extent = f"This matters for the figures of {listing(names, 3)}." if len(names) > 1 else ""
    said = [_WORDS[worst.check].meaning, extent, worst.found, _effect_on_first_place(calibration, group)]
    return " ".join(filter(None, said))


def _effect_on_first_place(calibration: CheckedCalibration, group: list[Check]) -> str:
    name, noun = group[0].check, unit(calibration)
    if name in AUDIT_ALLOWS_FOR and all(check.config in calibration.audited for check in group):
        return "The audit's estimates in the table already allow for this, so it is not urgent." * (name != "audit")
    if not calibration.has_best:
        return ""
    threats = [threat for threat in calibration.threats if threat.doubt == name]
    if threats and threats[0].is_enough:
        return f"This could change which {noun} is best."
    if threats:
        return f"Together with the other doubts here, this could change which {noun} is best."
    if not calibration.lead_may_be_chance and any(threat.doubt == name for threat in calibration.narrowing):
        return f"On these prompts, this could not change which {noun} is best."
    return f"By itself this could not change which {noun} is best."


def remedy(report: Analysis, group: list[Check]) -> Finding:
    """Only what is possible in this study."""
    worst, noun = group[0], unit(report.calibration)
    names = [check.headline.name for check in group]
    whose = listing(names) if len(names) <= 3 else f"{names[0]} and {count(len(names) - 1, f'other {noun}')}"
    text = _WORDS[worst.check].remedy.format(name=whose)
    if worst.check in _NEED_TEXT and not report.agenda.standing.reviewable:
        add = AppAction("import", words="Import the text.")
        return Finding(f"{text} {_ADD_TEXT}", "Add it with `biosec-review import FILE`.", action=add)
    return Finding(text, worst.advice, action=_mend(worst))


def check_details(report: Analysis) -> list[Section]:
    """Each check's table of models, and its remedy."""
    return [
        Section(f"{check_title(group[0])} in detail", [check_table(report, group), remedy(report, group)], folded=True)
        for group in check_groups(report)
    ]


def check_finding(options: ReportOptions, check: Check, text: str, next_step: str = "") -> Finding:
    """It opens the check's cases."""
    return linked_finding(_leading_to(options, check, Cell(text)), next_step, _mend(check))


def _leading_to(options: ReportOptions, check: Check, cell: Cell) -> Cell:
    criteria = check.criteria or {"check": check.check}
    linked = CountedCases(options, [check.headline]).cell(cell, check.n - check.n_unasked, **criteria)
    if check.check == "audit" and linked.cases:
        return cell.of(linked.cases, check.n, f"The audited cases from {check.headline.name}")
    if check.n_unasked and linked.cases:
        never = f"{count(check.n_unasked, 'more response is', 'more responses are')} missing because of prompts"
        return cell.of(linked.cases, linked.n_cases, f"{linked.cases_title}. {never} that it was never asked.")
    return linked


def _mend(check: Check) -> AppAction:
    if check.check == "missing":
        return COLLECT if check.n_unasked or check.details["failed_calls"] else JUDGE
    if check.check == "stale":
        relabel = AppAction("label", (Scope("all", model=check.config.model),), "Label the new text.")
        return JUDGE._replace(words="Judge the new text.") if check.details["stale_verdicts"] else relabel
    if check.check == "unequal_review":
        only_split = check.criteria.get("split")
        return SETTLE if only_split else AppAction("audit", words="Audit every model alike.")
    return _MENDED_BY[check.check]


def check_table(report: Analysis, group: list[Check]) -> Table:
    options, words = report.options, _WORDS[group[0].check]

    def cells(check: Check) -> Cells:
        errors = CountedCases(options, [check.headline]).figure(number(check.headline.youden_j), "errors")
        return {
            "Model": _leading_to(options, check, Cell(check.headline.name)),
            words.counted: _leading_to(options, check, whole(check.n)),
            words.share_of: _leading_to(options, check, percent(check.share)),
            "J as labelled": errors,
            "J otherwise": _leading_to(options, check, number(None, check.otherwise.youden_j)),
        }

    caption = f"“J otherwise” is what each model's J could be {words.alternative}."
    if any(check.config in report.calibration.audited for check in group):
        caption += " “J as labelled” is from before the audit's correction, so it differs from the main table's J."
    return tabulate(
        f"check-{group[0].check}",
        group,
        cells,
        key=lambda check: check.config,
        caption=caption,
        why_missing="no labelled response is left to give the figure.",
    )
