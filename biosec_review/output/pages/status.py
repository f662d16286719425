"""The `status` command's output."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from biosec_review.analysis.status import RaterStatus, Status
from biosec_review.metrics.checks.thresholds import JUDGE_AGAIN, LABEL_AGAIN
from biosec_review.output.model import Block, Paragraph, Table
from biosec_review.output.pages.checks_line import checks_line
from biosec_review.output.pages.raters import NO_PACE, figures_only, marked_name, pace_cell, record_json, suspicions
from biosec_review.output.pages.same_text import same_text_blocks
from biosec_review.study.work.codebooks import owed_sentence
from biosec_review.text import count, some


def status_json(status: Status) -> dict[str, Any]:
    data = asdict(status)
    data["queues"] = {name: tally._asdict() for name, tally in status.queues.items()}
    for rater, source in zip(data["raters"], status.raters, strict=True):
        rater["plan"] = source.plan._asdict() if source.plan else None
        rater["notes"] = [] if source.seconds_per_case is not None else [NO_PACE]
    return data | {
        "by_rater": [record_json(record) for record in status.by_rater],
        "practice": {rater: score._asdict() for rater, score in status.practice.items()},
        "labels": sum(rater.labels + rater.adjudicated for rater in status.raters),
        "adjudicated": sum(rater.adjudicated for rater in status.raters),
        "stale_labels": sum(rater.stale for rater in status.raters),
    }


def status_blocks(status: Status, finding: str, next_step: str) -> list[Block]:
    if status.is_packet:
        done, rater = status.queues["plan"].done, status.packets[0]["rater"]
        return [Paragraph(f"A packet for {rater}: {done:,} of {count(status.responses, 'case')} labelled.")]
    totals, judges = status_json(status), len(status.judges + status.trial_judges)
    blocks: list[Block] = [
        Paragraph(
            f"{count(status.responses, 'response')} of {count(status.models, 'model')} to "
            f"{count(status.prompts, 'prompt')}; {status.reviewable:,} with text to review, "
            f"{count(status.filter_blocks, 'filter block')}. {count(status.verdicts, 'verdict')} from "
            f"{count(judges, 'judge')}. {count(totals['labels'], 'label')} from people."
        ),
        Table(
            ("Queue", "Cases", "Done", "Not done", "Without text"),
            [
                (name, *(f"{n:,}" for n in (t.total, t.done, t.total - t.done, t.without_text)))
                for name, t in status.queues.items()
            ],
        ),
    ]
    blocks += map(Paragraph, filter(None, [finding, *_cautions(status)]))
    blocks += same_text_blocks(status.same_text)
    if status.raters:
        notes = [f"Two people label {status.overlap:.0%} of the cases; `settings --overlap` changes that."]
        if totals["stale_labels"]:
            notes.append(
                f"Stale, since their text was replaced, and not counted: {count(totals['stale_labels'], 'label')}."
            )
            if "stale" in status.checks:
                notes.append(LABEL_AGAIN)
        columns = ("Rater", "Labels", "Adjud.", "Unsure", "Skipped", "Plan", "Per case", "Last seen")
        names = {record.rater: marked_name(record) for record in status.by_rater}
        progress = [(names.get(rater.rater, rater.rater), *_progress_cells(rater)) for rater in status.raters]
        blocks += [Table(columns, progress, notes=notes), *figures_only(status.by_rater)]
    blocks += map(Paragraph, _oversight(status))
    out = [packet for packet in status.packets if packet["state"] == "out"]
    if out:
        rows = [(p["id"], p["rater"], p["queue"], f"{p['size']:,}", p["created"][:10]) for p in out]
        notes = ["`merge FILE` takes a packet back; `packet --release ID` frees its cases."]
        blocks.append(Table(("Packet out", "Rater", "Queue", "Cases", "Written"), rows, names=3, notes=notes))
    return [*blocks, Paragraph(f"Next: {next_step}")]


def _cautions(status: Status) -> Iterator[str]:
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


def _progress_cells(rater: RaterStatus) -> tuple[str, ...]:
    return (
        *(f"{n:,}" for n in (rater.labels, rater.adjudicated, rater.unsure, rater.skipped)),
        f"{rater.plan.done}/{rater.plan.total}" if rater.plan else "-",
        pace_cell(rater.seconds_per_case),
        (rater.last_active or "-")[:10],
    )
