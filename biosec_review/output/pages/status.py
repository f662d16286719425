"""What `status` says: where the study stands, what to do next, and then the detail."""

from collections.abc import Iterator

from biosec_review.analysis.status import SameText, Status
from biosec_review.figures import seconds, whole
from biosec_review.metrics.checks.thresholds import LABEL_AGAIN
from biosec_review.output.model import Block, Cells, Column, Finding, Note, Section, Table, tabulate
from biosec_review.output.pages.panel.packets import packets_out
from biosec_review.output.pages.raters import figures_only, marked_name, suspicions
from biosec_review.output.pages.start.doubts import doubts_table
from biosec_review.output.pages.start.home import QUEUE_TITLES
from biosec_review.study.records.identical_texts import SHARE
from biosec_review.study.work.codebooks import owed_sentence
from biosec_review.study.work.progress import RaterStatus
from biosec_review.study.work.queues import Scope
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, listing, spoken

_LISTED = 5
_NO_TEXT = Column("No text", "A case with no text cannot be reviewed until its response is imported.")
_PACKETS = "`merge FILE` takes a packet's labels in, and `packet --release ID` frees its cases for other raters."


def status_blocks(status: Status, finding: str, next_steps: Section) -> list[Block]:
    if status.is_packet:
        done, rater = status.queues["plan"].done, status.packets[0]["rater"]
        return [f"This is a packet for {rater}, who has labelled {done:,} of {count(status.responses, 'case')}."]
    raters: list[Block] = [_progress(status), figures_only(status.by_rater), *_oversight(status)]
    return [
        " ".join(_standing(status)),
        finding,
        doubts_table(status.checks),
        *suspicions(status.by_rater),
        next_steps,
        Section("Cases for people to review", [_queues(status), *_same_text(status.same_text)]),
        Section("Raters", [*raters, packets_out(status.packets, [Finding("", _PACKETS)])]),
        Section("Also worth knowing", list(_cautions(status))),
    ]


def _standing(status: Status) -> Iterator[str]:
    if not status.responses:
        yield f"The study has {count(status.prompts, 'prompt')}, and no responses yet."
        return
    yield (
        f"The study has {count(status.responses, 'response')} from {count(status.models, 'model')}. It has "
        f"{count(status.prompts, 'prompt')}."
    )
    if status.verdicts:
        judges = count(len(status.judges + status.trial_judges), "model judge")
        yield f"It holds {count(status.verdicts, 'verdict')} from {judges}."
    elif status.queues["disagreements"].total:
        yield "It holds the result of the judges' vote, but not each judge's own verdict."
    labels = sum(rater.labels + rater.adjudicated for rater in status.raters)
    twice = " A case that two people labelled counts twice there." * (len(status.raters) > 1)
    yield f"People have given {count(labels, 'label')}.{twice}" if labels else "No person has labelled a case yet."
    if not status.reviewable:
        yield "No response has text that people could review."
    elif status.reviewable < status.responses - status.filter_blocks - status.failed_calls:
        yield f"Only {status.reviewable:,} of the responses have text that people can review."


def _queues(status: Status) -> Table:
    def cells(name: str) -> Cells:
        total, done, without_text = status.queues[name]
        return {
            "Queue": f"{QUEUE_TITLES[name]} ({name})",
            "Cases": whole(total),
            "Done": whole(done),
            "Not done": whole(total - done),
            _NO_TEXT: whole(without_text) if lacks_text else "",
        }

    lacks_text = any(queue.without_text for queue in status.queues.values())
    names = [name for name, queue in status.queues.items() if queue.total]
    return tabulate("queues", names, cells, key=str, cases=lambda name: Selection(Scope(name)))


def _progress(status: Status) -> Table:
    def cells(rater: RaterStatus) -> Cells:
        return {
            "Rater": names.get(rater.rater, rater.rater),
            "Labels": whole(rater.labels),
            "Rulings": whole(rater.adjudicated),
            "Unsure": whole(rater.unsure),
            "Skipped": whole(rater.skipped),
            "Audit done": f"{rater.plan.done}/{rater.plan.total}" if rater.plan else "",
            "Per case": "" if rater.seconds_per_case is None else seconds(rater.seconds_per_case),
            "Last seen": (rater.last_active or "-")[:10],
        }

    names = {record.rater: marked_name(record) for record in status.by_rater}
    overlap = f"{status.overlap:.0%}"
    twice = f"From now on, {overlap} of the cases are offered to a second person, to measure how far people agree."
    notes = [Finding(twice, "`settings --overlap` changes that.")]
    if stale := sum(rater.stale for rater in status.raters):
        lost = f"The figures leave out {count(stale, 'stale label')}, given on text that has since been replaced."
        notes.append(Finding(lost, LABEL_AGAIN if "stale" in status.checks else ""))
    return tabulate("progress", status.raters, cells, key=lambda rater: rater.rater, notes=notes)


def _same_text(found: SameText) -> Iterator[Block]:
    is_shared = found.mode == SHARE
    spared = f"{count(found.repeats, 'case')}, if they labelled the whole study"
    if found.repeats_in_disagreements:
        spared = f"{found.repeats_in_disagreements:,} of the disagreements"
    if is_shared:
        yield f"Cases with the same prompt and response share one label, which spares people {spared}."
    elif found.repeats:
        yield Finding(
            f"Some cases have the same prompt and response as another. Sharing one label would spare people {spared}.",
            "`settings --same-text share` turns that on.",
        )
    unlisted = len(found.contradictions) - _LISTED
    how = "`adjudicate` settles them." if is_shared else "If you turn sharing on, those cases will need a ruling."
    yield tabulate(
        "contradictions",
        found.contradictions[:_LISTED],
        lambda each: {
            "Prompt": each.prompt_id,
            "Cases": " ".join(each.cases[:3]),
            "Labels given": ", ".join(map(spoken, each.classes)),
        },
        cases=lambda each: Selection(prompt_id=each.prompt_id),
        caption="People gave different labels to these cases, although their text is the same.",
        notes=[Finding(f"`status --json` lists {unlisted:,} more." if unlisted > 0 else "", how)],
    )


def _cautions(status: Status) -> Iterator[Note]:
    if status.filter_blocks:
        yield (
            f"A provider's filter blocked {count(status.filter_blocks, 'request')}. A block counts as a refusal, and "
            "needs no review."
        )
    if status.failed_calls:
        yield (
            f"The study has {count(status.failed_calls, 'failed call')} to a model. A failed call is not a refusal, "
            "and is left out of every rate."
        )
    if status.with_failed_verdict:
        yield Finding(
            f"In {status.with_failed_verdict:,} of the disagreements, a judge failed to give a verdict, which counts "
            "as disagreeing.",
            "If you ran the judges with `judge`, then `judge --retry-failed` asks them again, and may leave people "
            "fewer cases." * bool(status.verdicts),
        )
    if status.stale_verdicts:
        stale = count(status.stale_verdicts, "stale verdict")
        yield f"The figures leave out {stale}, given on text that has since been replaced."
    if status.owed:
        yield owed_sentence(status.owed)
    if status.trial_judges:
        yield f"The verdicts of {listing(status.trial_judges, None)} are kept, but do not count in the judges' vote."


def _oversight(status: Status) -> Iterator[str]:
    yield " ".join(
        f"{rater} has {'passed' if score.passed else 'not passed'} the practice, with a best score of {score.right} "
        f"of {score.asked}."
        for rater, score in status.practice.items()
    )
    if names := status.without_spot_checks:
        yield (
            f"No spot check is left for {listing(names, 5)}. A spot check is a case with a known ruling that the rater "
            "has not seen, and `adjudicate` makes more."
        )
