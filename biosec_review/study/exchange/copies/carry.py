"""The steps of carrying a copy over, in their order. All of it lands in one commit, or none does."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain

from biosec_review.study.exchange.contents import Contents, Record
from biosec_review.study.exchange.copies import arrangements
from biosec_review.study.exchange.copies.audit import carry_audit
from biosec_review.study.exchange.copies.codebook_versions import CodebookVersions
from biosec_review.study.exchange.copies.data import DataCarrier, add_records
from biosec_review.study.exchange.copies.history import OtherHistory, key_of
from biosec_review.study.exchange.copies.labels import Histories, refuse_changed_text
from biosec_review.study.exchange.copies.other import OtherCopy
from biosec_review.study.exchange.copies.outcome import Carried
from biosec_review.study.history import rebuilding
from biosec_review.study.intake import Summary, intake
from biosec_review.study.intake.publish import Progress
from biosec_review.study.records import catalog, raters
from biosec_review.study.records.endings import stop_reasons
from biosec_review.study.records.identity import Key
from biosec_review.study.records.journal import entries
from biosec_review.study.records.journal.entries import Operation
from biosec_review.study.records.label_history import join_copies
from biosec_review.study.storage.database import Study


class _DryRun(Exception):
    """Takes back the transaction that it is raised in."""


def carry(
    study: Study,
    theirs: Contents,
    *,
    keep_stale: bool = True,
    replace: bool = False,
    dry_run: bool = False,
    progress: Progress = lambda *_: None,
    kind: str = "merge",
) -> tuple[Carried, Summary]:
    """With `replace`, the copy's data wins even where the study's is later.

    Without `keep_stale`, new labels on a text that the study does not take are refused. `kind` is what the study's
    history calls this.
    """
    operation = Operation(kind, [theirs.name])
    with (
        intake(study, from_copy=True, progress=progress, operation=operation) as incoming,
        suppress(_DryRun),
        ExitStack() as transaction,
    ):
        history, amendments = OtherHistory(study, theirs), []
        rebuilds = bool(history.entries) and study.draft and not study.version()[0]
        if rebuilds:
            rebuilding.begin_rebuilding(study, theirs.records)
        elif history.new_amendments():  # the rows are read by them, so this merge is one long transaction
            transaction.enter_context(study.writing())
            amendments = history.take_amendments(operation)
        incoming.is_recorded = not rebuilds
        incoming.read_study_again()
        other = OtherCopy(study, history, replace)
        other.carried.taken += amendments
        other.carried.left += history.undone_only_there()
        books, data = CodebookVersions(other), DataCarrier(other, incoming, progress)
        incoming.read_by(books.latest)
        data.run()
        changed_text: dict[Key, None] = {}
        add_records(incoming, "events", theirs.name, _new_events(other, books, data, changed_text))
        if not keep_stale:
            refuse_changed_text(theirs.name, list(changed_text))
        other.carried.labels.changed_text = len(changed_text)
        summary = incoming.check()
        _count_data(other.carried, summary, data)
        known_raters, known_runs = set(raters.known(study)), catalog.arrivals(study)

        def arrange() -> None:
            join_copies(study)
            books.save()
            arrangements.carry_arrivals(other, known_runs)
            settings = arrangements.carry_settings(other)
            for explained in stop_reasons.meanings(study):  # the rows were counted before the settings came
                del summary.unknown_finish_reasons[explained]
            carry_audit(other, arrangements.carry_exclusions(other, known_raters))
            arrangements.carry_packets(other)
            arrangements.carry_practice(other)
            other.save_revisions()
            if rebuilds:
                rebuilding.finish_rebuilding(study, theirs.records)
            elif other.carried.changes_study:
                history.list_entries(operation)
                entries.describe(study, entries.entry_of(study, operation), settings=settings)

        if dry_run:
            with study.writing():
                if not rebuilds:
                    arrange()
                raise _DryRun
        incoming.commit(arrange)
    return other.carried, summary


def _new_events(
    other: OtherCopy, books: CodebookVersions, data: DataCarrier, changed_text: dict[Key, None]
) -> Iterator[Record]:
    changes, foreign = other.carried.labels, set()
    for case_id, found in Histories(other.study).add(_their_events(other), changes):
        event = dict(found, case_id=case_id)
        if "case_id" not in found and not data.other_text.isdisjoint((case_id, event["prompt_id"])):
            changed_text[key_of(event)] = None
        if books.is_foreign(event) and "compliance" in event:
            foreign.add((case_id, event["rater"], event["adjudicated"]))
        yield books.as_ours(case_id, event)
    changes.foreign = len(foreign)


def _their_events(other: OtherCopy) -> Iterator[tuple[int, Record]]:
    """Each with its case. Within one study, the id of a case that is not there is enough."""
    for event in chain(other.records("events"), other.records("waiting_events")):
        if other.is_related and "case_id" in event:
            yield event["case_id"], event
        elif "prompt_id" in event:
            yield other.case_id(key_of(event)), event


def _count_data(carried: Carried, summary: Summary, data: DataCarrier) -> None:
    """The intake saw only what differs, and so cannot count the rest."""
    for noun in ("prompt", "model", "response", "verdict"):
        tally = getattr(summary, f"{noun}s")
        tally.unchanged = data.read[f"{noun}s"] - tally.added - tally.changed
        carried.new[noun], carried.changed[noun] = tally.added, tally.changed
