"""The steps of carrying a copy over, in their order. All of it lands in one commit, or none does."""

from collections.abc import Iterator
from contextlib import suppress

from biosec_review.study.exchange.contents import Contents, Record
from biosec_review.study.exchange.copies import arrangements
from biosec_review.study.exchange.copies.audit import carry_audit
from biosec_review.study.exchange.copies.codebook_versions import CodebookVersions
from biosec_review.study.exchange.copies.data import DataCarrier, add_records
from biosec_review.study.exchange.copies.labels import Histories, refuse_changed_text
from biosec_review.study.exchange.copies.other import OtherCopy, key_of
from biosec_review.study.exchange.copies.outcome import Carried
from biosec_review.study.intake import Summary, intake
from biosec_review.study.intake.publish import Progress
from biosec_review.study.records import catalog, raters
from biosec_review.study.records.endings import stop_reasons
from biosec_review.study.records.identity import Key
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
) -> tuple[Carried, Summary]:
    """With `replace`, the copy's data wins even where the study's is later.

    Without `keep_stale`, new labels on a text that the study does not take are refused.
    """
    with intake(study, from_copy=True, progress=progress) as incoming:
        other = OtherCopy(study, theirs, replace)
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
            arrangements.carry_settings(other)
            for explained in stop_reasons.meanings(study):  # the rows were counted before the settings came
                del summary.unknown_finish_reasons[explained]
            carry_audit(other, arrangements.carry_exclusions(other, known_raters))
            arrangements.carry_packets(other)
            arrangements.carry_practice(other)
            other.save_revisions()

        if dry_run:
            with suppress(_DryRun), study.writing():
                arrange()
                raise _DryRun
        else:
            incoming.commit(arrange)
    return other.carried, summary


def _new_events(
    other: OtherCopy, books: CodebookVersions, data: DataCarrier, changed_text: dict[Key, None]
) -> Iterator[Record]:
    changes, foreign = other.carried.labels, set()
    theirs = ((other.case_id(key_of(event)), event) for event in other.records("events"))
    for case_id, found in Histories(other.study).add(theirs, changes):
        event = dict(found)
        if not data.other_text.isdisjoint((case_id, event["prompt_id"])):
            changed_text[key_of(event)] = None
        if books.is_foreign(event) and "compliance" in event:
            foreign.add((case_id, event["rater"], event["adjudicated"]))
        yield books.as_ours(case_id, event)
    changes.foreign = len(foreign)


def _count_data(carried: Carried, summary: Summary, data: DataCarrier) -> None:
    """The intake saw only what differs, and so cannot count the rest."""
    for noun in ("prompt", "model", "response", "verdict"):
        tally = getattr(summary, f"{noun}s")
        tally.unchanged = data.read[f"{noun}s"] - tally.added - tally.changed
        carried.new[noun], carried.changed[noun] = tally.added, tally.changed
