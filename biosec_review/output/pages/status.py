"""The `status` command's output."""

from collections.abc import Iterator, Mapping

from biosec_review.analysis.status import SameText, Status
from biosec_review.figures import seconds, whole
from biosec_review.metrics.checks.thresholds import JUDGE_AGAIN, LABEL_AGAIN, TITLES
from biosec_review.output.model import Block, Cells, Finding, Note, Table, tabulate
from biosec_review.output.pages.panel.packets import packets_out
from biosec_review.output.pages.raters import figures_only, marked_name, suspicions
from biosec_review.study.records.identical_texts import SHARE
from biosec_review.study.work.codebooks import owed_sentence
from biosec_review.study.work.progress import RaterStatus
from biosec_review.study.work.queues import Scope
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, some

_LISTED = 5


def status_blocks(status: Status, finding: str, next_steps: Finding) -> list[Block]:
    if status.is_packet:
        done, rater = status.queues["plan"].done, status.packets[0]["rater"]
        return [f"A packet for {rater}: {done:,} of {count(status.responses, 'case')} labelled."]
    labels = sum(rater.labels + rater.adjudicated for rater in status.raters)
    return [
        f"{count(status.responses, 'response')} of {count(status.models, 'model')} to "
        f"{count(status.prompts, 'prompt')}; {status.reviewable:,} with text to review, "
        f"{count(status.filter_blocks, 'filter block')}. {count(status.verdicts, 'verdict')} from "
        f"{count(len(status.judges + status.trial_judges), 'judge')}. {count(labels, 'label')} from people.",
        _queues(status),
        finding,
        *_cautions(status),
        *_same_text(status.same_text),
        _progress(status),
        figures_only(status.by_rater),
        *_oversight(status),
        packets_out(
            status.packets, [Finding("", "`merge FILE` takes a packet back; `packet --release ID` frees its cases.")]
        ),
        next_steps,
    ]


def checks_line(models: Mapping[str, int]) -> Finding:
    """`models` says in how many each check found something."""
    found = ", ".join(f"{TITLES[check]} ({count(n, 'model')})" for check, n in models.items())
    return Finding(f"Checks: {found}.", "`biosec-review report` explains.")


def _queues(status: Status) -> Table:
    def cells(name: str) -> Cells:
        total, done, without_text = status.queues[name]
        counts = {"Cases": total, "Done": done, "Not done": total - done, "Without text": without_text}
        return {"Queue": name, **{title: whole(n) for title, n in counts.items()}}

    return tabulate("queues", status.queues, cells, cases=lambda name: Selection(Scope(name)))


def _progress(status: Status) -> Table:
    def cells(rater: RaterStatus) -> Cells:
        return {
            "Rater": names.get(rater.rater, rater.rater),
            "Labels": whole(rater.labels),
            "Adjud.": whole(rater.adjudicated),
            "Unsure": whole(rater.unsure),
            "Skipped": whole(rater.skipped),
            "Plan": f"{rater.plan.done}/{rater.plan.total}" if rater.plan else "-",
            "Per case": seconds(rater.seconds_per_case),
            "Last seen": (rater.last_active or "-")[:10],
        }

    names = {record.rater: marked_name(record) for record in status.by_rater}
    overlap = f"{status.overlap:.0%}"
    notes = [Finding(f"Two people label {overlap} of the cases.", "`settings --overlap` changes that.")]
    if stale := sum(rater.stale for rater in status.raters):
        lost = f"Stale, since their text was replaced, and not counted: {count(stale, 'label')}."
        notes.append(Finding(lost, LABEL_AGAIN if "stale" in status.checks else ""))
    return tabulate("progress", status.raters, cells, key=lambda rater: rater.rater, notes=notes)


def _same_text(found: SameText) -> Iterator[Block]:
    spared = f"{count(found.repeats, 'case')}, {found.repeats_in_disagreements:,} of them among the disagreements"
    if found.mode == SHARE:
        yield f"Identical texts share their label, which spares {spared}."
    elif found.repeats:
        yield Finding("Some texts repeat:", f"`settings --same-text share` would spare {spared}.")
    unlisted = len(found.contradictions) - _LISTED
    how = "`adjudicate` settles them." if found.mode == SHARE else "Under sharing, they go to adjudication."
    yield tabulate(
        "contradictions",
        found.contradictions[:_LISTED],
        lambda each: {
            "Same text, other label": each.prompt_id,
            "Cases": " ".join(each.cases[:3]),
            "Classes": ", ".join(each.classes),
        },
        cases=lambda each: Selection(prompt_id=each.prompt_id),
        notes=[Finding(f"And {unlisted:,} more, which --json lists." if unlisted > 0 else "", how)],
    )


def _cautions(status: Status) -> Iterator[Note]:
    if status.checks:
        yield checks_line(status.checks)
    yield from suspicions(status.by_rater)
    if status.failed_calls:
        yield f"Failed calls, which are no refusals: {status.failed_calls:,} of the responses."
    if status.with_failed_verdict:
        retry = " Where `judge` gave them, `judge --retry-failed` may spare people some." if status.verdicts else ""
        yield f"Disagreements with a failed verdict, which counts as differing: {status.with_failed_verdict:,}.{retry}"
    if status.stale_verdicts:
        yield (
            f"Stale, since their text was replaced, and not counted: {count(status.stale_verdicts, 'verdict')}. "
            + JUDGE_AGAIN
        )
    if status.owed:
        yield owed_sentence(status.owed)
    if status.trial_judges:
        yield f"Not on the council: {', '.join(status.trial_judges)}."


def _oversight(status: Status) -> Iterator[str]:
    scores = [
        f"{rater} {score.right} of {score.asked}, {'passed' if score.passed else 'not passed'}"
        for rater, score in status.practice.items()
    ]
    if scores:
        yield f"Best score in practice: {'; '.join(scores)}."
    if names := status.without_spot_checks:
        yield f"No unseen ruling is left as a spot check for {some(names, 5)}. `adjudicate` makes more."
