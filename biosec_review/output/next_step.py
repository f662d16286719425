"""What `status` recommends."""

from biosec_review.study.queues import DISPUTES
from biosec_review.study.status import Status


def next_step(status: Status) -> str:
    if not status.responses:
        return "add responses with `biosec-review import` or `collect`."
    if not status.reviewable:
        return "`biosec-review report` works now. To review, import the responses' text."
    left = {name: tally.total - tally.done > tally.without_text for name, tally in status.queues.items()}
    if left.get("plan"):
        return "each rater in the audit runs `biosec-review review --rater NAME`."
    for name in ("disagreements", "hedge"):
        if left.get(name):
            return f"`biosec-review review --queue {name}`."
    if left[DISPUTES]:
        return "`biosec-review adjudicate`."
    if not status.verdicts and not status.raters and not status.queues["disagreements"].total:
        return "add verdicts with `biosec-review import` or `judge`, or label with `review --queue all`."
    return "`biosec-review report`."
