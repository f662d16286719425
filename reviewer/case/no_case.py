"""What to say when there is no case to show."""

from biosec_review.study.work.desk import Desk
from biosec_review.study.work.doubts import needs_ranking
from biosec_review.study.work.progress import QueueProgress
from biosec_review.study.work.rounds import awaits_round, stopped_at_target
from biosec_review.text import count

from ..widgets.content import HEADING, KEY
from ..widgets.lines import Line, line, paragraphs


def no_case_lines(desk: Desk, progress: QueueProgress | None) -> list[Line]:
    if progress is None:
        return paragraphs("\nNo case is waiting for you here.")
    headline, details = _situation(desk, progress)
    steps = []
    if progress.unfinished:
        steps.append(("Enter", f"go through the {count(progress.unfinished, 'case')} that you skipped or left uncoded"))
    if desk.study.packet:
        details.append(f"Quit, then send {desk.study.path.name} back. The team takes it in with `biosec-review merge`.")
    else:
        steps.append(("Esc", "go Home, which says what to do next"))
        steps += [("F", "choose another queue, or change the filters"), ("R", "see the results so far")]
    if progress.total > progress.without_text:
        steps.append(("g", "browse the cases, to change a label or to give a second opinion"))
    steps.append(("q", "quit; all is saved"))
    keys = [line((f"{key:<6}", KEY), step, hang=6) for key, step in steps]
    return [Line(""), line((headline, HEADING)), *paragraphs("\n".join([*details, ""])), *keys]


def _situation(desk: Desk, progress: QueueProgress) -> tuple[str, list[str]]:
    scope, total, without_text = desk.queue.scope, progress.total, progress.without_text
    if scope.queue == "plan" and not progress.open and awaits_round(desk.study, desk.rater):
        return "The next round is being drawn.", ["Its first case will show here by itself."]
    if scope.queue == "plan" and not progress.open and stopped_at_target(desk.study):
        return "The audit has reached its target.", ["Every interval is narrow enough, so no more rounds are drawn."]
    if scope.queue == "doubts" and not progress.open and needs_ranking(desk.study):
        return "The doubts are being ranked.", ["The first will show here by itself."]
    add_text = "From Home, import a file with their key and a response_text column."
    if not total:
        why = {
            "disagreements": "The judges never differ, or have not judged yet. The `all` queue has every case.",
            "hedge": "Nobody has found partial compliance on a hazard or control tier.",
            "doubts": "Every case with text has a person's label.",
            "adjudication": "People do not differ on any case, and nobody is unsure.",
        }.get(scope.queue, "The study has no responses to review. Home can import some.")
        return "This queue is empty.", ["No case matches the filters." if scope.filters else why]
    if without_text == total:
        return f"None of the {count(total, 'case')} here has response text, so none can be reviewed.", [add_text]
    details = [f"{progress.done:,} of {count(total, 'case')} done."]
    if progress.open:
        return "Some cases have come free. Press Enter to go on.", details
    if without_text and progress.done < total:
        details.append(f"Cases without response text cannot be reviewed, and {without_text:,} have none. {add_text}")
    if total - without_text - progress.done > progress.unfinished:
        details.append("The rest are with other raters or in packets. Enter looks for any that have come free.")
    if progress.disputes and not desk.adjudicating and not desk.in_packet:
        details.append(f"An adjudicator has {count(progress.disputes, 'case')} to settle, which Home opens.")
    return (
        "You have reached the end of this queue." if progress.unfinished else "You have finished this queue."
    ), details
