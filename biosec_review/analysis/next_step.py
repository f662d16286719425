"""What `status` recommends: the work on which an hour buys most."""

import shlex
from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING

from biosec_review.analysis.status import Status
from biosec_review.figures import number
from biosec_review.metrics.checks.thresholds import JUDGE_AGAIN, LABEL_AGAIN, MENDED_FIRST, TITLES
from biosec_review.study.records.identity import Config
from biosec_review.study.work.queues import DISPUTES
from biosec_review.study.work.rounds import ASSUMED_PACE, FIRST_AUDIT, Upcoming
from biosec_review.text import count, duration, some

if TYPE_CHECKING:
    from biosec_review.metrics.audit.outlook import Outlook

_REVIEW = "each rater in the audit runs `biosec-review review --rater NAME`."


def next_step(status: Status, coming: Upcoming | None = None, outlook: "Outlook | None" = None) -> str:
    if not status.responses:
        return "add responses with `biosec-review import FILE` or `collect --models FILE`."
    if status.stale_verdicts:
        return f"{JUDGE_AGAIN} That costs no review time."
    step = _review_step(status, coming, outlook)
    if "stale" in status.checks:
        return f"{LABEL_AGAIN} Then: {step}"
    if first := [TITLES[name] for name in status.checks if name in MENDED_FIRST]:
        return f"mend the {' and '.join(first)}, as `biosec-review report` advises. Then: {step}"
    return step


def plan_command(configs: Sequence[Config], budget: int) -> str:
    """The command that audits just these."""
    scope = [("--model", config.model) for config in configs]
    scope += [("--run", config.run) for config in configs if any(each.run for each in configs)]
    flags = " ".join(f"{flag} {shlex.quote(name)}" for flag, name in dict.fromkeys(scope))
    return f"biosec-review plan {flags} --budget {budget} --raters NAME"


def _review_step(status: Status, coming: Upcoming | None, outlook: "Outlook | None") -> str:
    if not status.reviewable:
        return "`biosec-review report` works now. To review, import the responses' text."
    left = {name: max(tally.total - tally.done - tally.without_text, 0) for name, tally in status.queues.items()}
    careful = [record for record in status.by_rater if record.n and not (record.concerns or record.excluded)]
    pace = fmean([record.seconds_per_case for record in careful if record.seconds_per_case] or [ASSUMED_PACE])
    if "plan" in left:
        return _with_audit(status, left, coming, outlook, pace)
    if not status.verdicts and not status.raters and not status.queues["disagreements"].total:
        return "import verdicts, run `biosec-review judge --council FILE`, or label with `review --queue all`."

    budget = min(FIRST_AUDIT * status.models, status.reviewable)
    audit = f"`biosec-review plan --budget {budget} --rounds 5 --raters NAME`"
    if left["disagreements"] > budget:
        return (
            f"{audit}. It corrects J in about {duration(budget * pace)}; `review --queue disagreements` would take "
            f"{duration(left['disagreements'] * pace)}."
        )
    return _queue_work(left, pace) or (
        f"`biosec-review report`. To correct J for errors that all judges share, in about {duration(budget * pace)}: "
        f"{audit}."
    )


def _queue_work(left: dict[str, int], pace: float) -> str | None:
    commands = {
        "disagreements": "review --queue disagreements",
        "hedge": "review --queue hedge",
        DISPUTES: "adjudicate",
    }
    for name, command in commands.items():
        if left[name]:
            return f"`biosec-review {command}`: {count(left[name], 'case')}, about {duration(left[name] * pace)}."
    return None


def _with_audit(
    status: Status, left: dict[str, int], coming: Upcoming | None, outlook: "Outlook | None", pace: float
) -> str:
    # The audit answers for refusals. Content codes and disputes are work that it does not replace.
    other_work = _queue_work(left | {"disagreements": 0}, pace)
    then = f"{other_work} Then `report`." if other_work else "`biosec-review report`."
    if outlook and outlook.unaudited and (outlook.target_reached or not (left["plan"] or coming)):
        configs = outlook.unaudited
        return (
            f"audit {some([config.model for config in configs], 3)} too, which only the judges have read: "
            f"`{plan_command(configs, FIRST_AUDIT * len(configs))}`."
        )
    if outlook and outlook.target_reached:
        return f"{then} The audit has reached its target width."
    settled = outlook is not None and outlook.conclusions > 0 and not (outlook.open_conclusions or outlook.unaudited)
    if settled:
        return f"{then} More review would no longer change which models' J differ, from each other or from 0."

    in_an_hour, to_do = max(round(3600 / pace), 1), left["plan"] + (coming.cases if coming else 0)
    if outlook and outlook.skipped and outlook.skipped >= to_do:
        return (
            f"label the audit's {count(outlook.skipped, 'skipped case')}, which may have any label in its intervals. "
            "`biosec-review review --rater NAME` offers them again."
        )
    if to_do:
        gain = _gain(outlook, min(in_an_hour, to_do), pace)
        step = _audit_work(status, left["plan"], coming)
        if outlook and outlook.waiting:
            step += f" Unlabelled cases hold back {count(outlook.waiting, 'later label')}."
        return f"{step} About {duration(to_do * pace)} of it is left.{gain}"
    if outlook and outlook.open_conclusions and (gain := _gain(outlook, in_an_hour, pace)):
        return (
            f"{then} More review could still change {outlook.open_conclusions:,} of "
            f"{count(outlook.conclusions, 'comparison')} of J: `plan --budget {in_an_hour} --rounds 2`.{gain}"
        )
    return then


def _audit_work(status: Status, left: int, coming: Upcoming | None) -> str:
    out = sum(packet["size"] for packet in status.packets if packet["state"] == "out" and packet["queue"] == "plan")
    step = "`biosec-review merge FILE` as the audit's packets come back." if out and out >= left else _REVIEW
    if not coming:
        return step
    rounds = f"{count(coming.rounds, 'more round')}: the app draws each, or for packets and spreadsheets `plan --next`"
    return f"{step} Then come{'s' if coming.rounds == 1 else ''} {rounds}."


def _gain(outlook: "Outlook | None", cases: int, pace: float) -> str:
    if outlook is None or not outlook.widest or not (later := outlook.widest_after(cases)):
        return ""
    if outlook.widest - later < 0.01:
        return ""
    now, then = (number(width, digits=2) for width in (outlook.widest, later))
    return f" The next {duration(cases * pace)} would narrow the widest interval from {now} to about {then}."
