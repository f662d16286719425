"""Another copy's history. Its amendments are made here too, and its records are read under the names of this study."""

import json
from collections.abc import Iterator
from dataclasses import replace

from biosec_review.errors import ReviewError
from biosec_review.study.exchange.contents import Contents, Record
from biosec_review.study.history import amending, undoing
from biosec_review.study.history.listing import summary, what_it_did
from biosec_review.study.history.names_in_rows import in_run_order, with_names
from biosec_review.study.records.identity import Config, Key
from biosec_review.study.records.journal import entries
from biosec_review.study.records.journal.amendments import COLUMNS, Amended, amended
from biosec_review.study.records.journal.entries import Operation, StoredEntry
from biosec_review.study.storage.database import Study

_KEYED = ("responses", "verdicts", "events", "waiting_events")


def key_of(record: Record) -> Key:
    return Key(**{name: record[name] for name in Key._fields if name in record})


class OtherHistory:
    def __init__(self, study: Study, theirs: Contents) -> None:
        self._study, self._theirs = study, theirs
        records = list(theirs.records("history"))
        self.entries = [StoredEntry.of(record) for record in records]
        self._joined = {
            record["uuid"]: [key for kind, key in record["keys"] if kind == "case"]
            for record in records
            if not record["undone"]
        }
        self.amended = Amended(self.entries, theirs.secret, set[int]().union(*self._joined.values()))

    def case_ids(self) -> Iterator[int]:
        """Of its responses, in their order, as that copy has them."""
        return map(self.amended.case_id, map(key_of, self._theirs.records("responses")))

    def new_amendments(self) -> list[StoredEntry]:
        """Those that stand only there, and those that were undone there later than anything was done to them here."""
        ours = {entry.uuid: entry for entry in entries.stored(self._study, "kind = 'amend'")}

        def is_news(entry: StoredEntry) -> bool:
            own = ours.get(entry.uuid)
            return own.undone != entry.undone and entry.turned >= own.turned if own else not entry.undone

        found = [entry for entry in self.entries if entry.kind == "amend" and is_news(entry)]
        return [entry for entry in reversed(found) if entry.undone] + [entry for entry in found if not entry.undone]

    def take_amendments(self, merge: Operation) -> list[str]:
        """Call it inside the merge's transaction. Gives a sentence for each."""
        study, flipped, sentences = self._study, [], []
        via = entries.entry_of(study, merge)
        for entry in self.new_amendments():
            known = entries.stored(study, "uuid = ?", [entry.uuid])
            try:
                if known:
                    undoing.turn(study, known[0], entry.turned)
                number = known[0].id if known else self._make(entry, via)
            except ReviewError as error:
                raise ReviewError(
                    f"{self._theirs.name} cannot be merged, because one of its amendments does not fit this study. "
                    f"The amendment is: {what_it_did(entry.details)} Here, {error}"
                ) from error
            flipped.append([number, entry.undone, known[0].turned if known else 0, entry.turned])
            start = "That copy has undone an amendment, so it is undone here" if entry.undone else "Amended as there"
            sentences.append(f"{start}: {summary(entry)}")
        entries.describe(study, via, flipped=flipped)
        return sentences

    def _make(self, entry: StoredEntry, via: int) -> int:
        study, details = self._study, entry.details
        name = amended(study).former.get(details["field"], {}).get(details["name"], details["name"])
        number = self._add(replace(entry, undone=True), via, details | {"name": name, "joins": False})
        if self._theirs.secret == study.secret:
            entries.keep_keys(study, number, "case", self._joined[entry.uuid])
        amending.put_in_force(study, number, joins=details.get("joins", False))
        return number

    def _add(self, entry: StoredEntry, via: int, details: Record) -> int:
        row = {name: getattr(entry, name) for name in ("uuid", "at", "kind", "undone", "turned")}
        self._study.insert("history", row | {"details": json.dumps(details), "via": via}, "IGNORE")
        return int(self._study.value("SELECT id FROM history WHERE uuid = ?", [entry.uuid]))

    def list_entries(self, merge: Operation) -> None:
        """Tell in the study's history how that copy came by what the merge has brought."""
        via = entries.entry_of(self._study, merge)
        for entry in self.entries:
            if entry.kind not in ("amend", "undo", "upgrade") and not entry.undone:
                self._add(entry, via, {"summary": summary(entry)})

    def undone_only_there(self) -> Iterator[str]:
        """A merge only adds rows, so these stay."""
        there = {entry.uuid for entry in self.entries if entry.undone and entry.kind not in ("amend", "undo")}
        for entry in entries.stored(self._study, "NOT undone AND via IS NULL"):
            if entry.uuid in there:
                yield f"Entry {entry.id} is undone in that copy only. To do the same, undo it here: {summary(entry)}"

    def in_our_names(self) -> Contents:
        """Call it once the amendments are taken. Each of their names goes back to its first, and on to ours."""
        theirs, there, here = self._theirs, self.amended, amended(self._study)
        if not (there.has_renames or here.has_renames):
            return theirs

        def naming(field: str, name: str) -> str:
            return here.present(field, there.names(field, name)[0])

        def renamed(kind: str, record: Record) -> Record:
            if kind == "models":
                return record | {"model": naming("model", record["model"])}
            if kind not in _KEYED:
                return with_names(naming, kind, record)
            names = {column: naming(field, record[column]) for field, column in COLUMNS.items() if column in record}
            if "prompt_id" in record:
                first = there.first_key(key_of(record))
                names |= {"model": here.present("model", first.model), "run": here.present("run", first.run)}
            return record | names

        settings = dict(theirs.settings)
        if "run_order" in settings:
            settings["run_order"] = in_run_order(naming, settings["run_order"])
        return replace(
            theirs,
            settings=settings,
            configs=[
                Config(naming("model", model), harness, naming("run", run)) for model, harness, run in theirs.configs
            ],
            arrivals={naming("run", run): arrival for run, arrival in theirs.arrivals.items()},
            judges=[judge._replace(name=naming("judge", judge.name)) for judge in theirs.judges],
            records=lambda kind: (renamed(kind, record) for record in theirs.records(kind)),
        )
