"""Another copy's prompts, models, responses and verdicts. Only those that are new or later reach the intake."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from biosec_review.study.exchange import contents
from biosec_review.study.exchange.contents import FIRST_TEXT, Record
from biosec_review.study.exchange.copies.history import key_of
from biosec_review.study.exchange.copies.other import OtherCopy
from biosec_review.study.intake import Intake, Rows
from biosec_review.study.intake.publish import Progress
from biosec_review.study.intake.records import VERDICT_HASHES, Kind
from biosec_review.study.records import catalog
from biosec_review.study.records.revisions import Subject
from biosec_review.study.storage.hashing import text_hash

_BATCH = 1000


def add_records(incoming: Intake, kind: Kind, source: str, records: Iterable[Record]) -> None:
    records, done = iter(records), 0
    while batch := list(islice(records, _BATCH)):
        incoming.add(Rows.of(kind, source, batch, first_line=done + 1))
        done += len(batch)


class DataCarrier:
    def __init__(self, other: OtherCopy, incoming: Intake, progress: Progress) -> None:
        self._other, self._study, self._incoming, self._progress = other, other.study, incoming, progress
        self._has_cases = bool(self._study.value("SELECT EXISTS (SELECT 1 FROM cases)"))
        self._new_texts: dict[int, int] = {}
        """The cases whose response is replaced, with the hash of the new one."""
        self.read: Counter[str] = Counter()
        """How many records of each kind the copy has."""
        self.other_text: set[int | str] = set()
        """The ids of the cases and prompts whose text stays other than it is in the copy."""

    def run(self) -> None:
        other, incoming = self._other, self._incoming
        incoming.expect(other.contents.configs)
        roles, judges = catalog.tier_roles(self._study), catalog.judges(self._study).values()
        for tier, role in other.contents.tier_roles.items():
            if tier not in roles or (role != roles[tier] and other.wins(Subject("tier", tier))):
                incoming.place_tier(tier, role)
                if not other.fills_blank:
                    other.carried.taken.append(f"Tier {tier} now has the role {role}.")
        for judge in other.contents.judges:
            is_reseated = judge._replace(on_council=not judge.on_council) in judges
            if not is_reseated or other.wins(Subject("judge", judge.name, judge.prompt_version)):
                incoming.name_judge(*judge)
                if is_reseated:
                    place = "on" if judge.on_council else "off"
                    other.carried.taken.append(f"{judge.name} is now {place} the council.")
        add_records(incoming, "prompts", other.contents.name, self._prompts())
        add_records(incoming, "models", other.contents.name, self._models())
        add_records(incoming, "responses", other.contents.name, self._responses())
        add_records(incoming, "verdicts", other.contents.name, self._verdicts())

    def _theirs(self, kind: str) -> Iterator[Record]:
        for record in self._other.records(kind):
            self.read[kind] += 1
            if self.read[kind] % _BATCH == 0:
                self._progress(f"reading {kind}", self.read[kind], self._other.contents.sizes.get(kind, 0))
            yield record

    def _prompts(self) -> Iterator[Record]:
        for theirs in self._theirs("prompts"):
            prompt_id = theirs["prompt_id"]
            if first := theirs.pop(FIRST_TEXT, None):
                self._incoming.first_text(prompt_id, first)
            ours = contents.prompt_record(self._study, prompt_id) or {}
            _overlook_line_endings(theirs, ours, "prompt_text")
            ours.pop("prompt_turns", None)  # they go with the text
            taken = self._fields("prompt", prompt_id, theirs, ours)
            if taken.get("prompt_text") != theirs.get("prompt_text"):
                self.other_text.add(prompt_id)
            yield taken

    def _models(self) -> Iterator[Record]:
        known = catalog.models(self._study)
        for theirs in self._theirs("models"):
            yield self._fields("model", theirs["model"], theirs, known.get(theirs["model"], {}))

    def _fields(self, kind: str, name: str, theirs: Record, ours: Record) -> Record:
        return {
            field: value
            for field, value in theirs.items()
            if ours.get(field, value) == value or self._other.wins(Subject(kind, name, field))
        }

    def _responses(self) -> Iterator[Record]:
        for theirs in self._theirs("responses"):
            case_id = self._other.case_id(key_of(theirs))
            if first := theirs.pop(FIRST_TEXT, None):
                self._incoming.first_text(case_id, first)
            ours = contents.response_record(self._study, case_id) if self._has_cases else None
            if ours is None:
                yield theirs
                continue
            ours.pop(FIRST_TEXT, None)
            _overlook_line_endings(theirs, ours, "response_text")
            theirs |= key_of(theirs)._asdict()
            if theirs == ours:
                continue
            failed = ["error" in each and "response_text" not in each for each in (theirs, ours)]
            text = theirs.get("response_text")
            if self._takes(Subject("response", case_id), theirs, ours, *failed):
                if text and text != ours.get("response_text"):
                    self._new_texts[case_id] = text_hash(text)
                yield theirs
            elif text and text != ours.get("response_text", text):
                self.other_text.add(case_id)

    def _verdicts(self) -> Iterator[Record]:
        numbers = {judge[:2]: number for number, judge in catalog.judges(self._study).items()}
        for theirs in self._theirs("verdicts"):
            theirs.pop("on_council", None)
            judge = theirs["judge_id"], theirs.get("prompt_version", "")
            if judge not in numbers:
                yield theirs
                continue
            key = key_of(theirs)
            case_id = self._other.case_id(key)
            ours = contents.verdict_record(self._study, case_id, numbers[judge])
            if ours is None:
                yield theirs
                continue
            del ours["on_council"]
            theirs |= key._asdict()
            if theirs == ours:
                continue
            subject = Subject("verdict", case_id, "@".join(judge))
            if any(name in ours and theirs.get(name, ours[name]) != ours[name] for name in VERDICT_HASHES):
                # They read different texts. The intake lets no stale verdict displace one that counts.
                on_new_text = case_id in self._new_texts and theirs.get("judged_hash") == self._new_texts[case_id]
                if on_new_text or (self._other.order(subject) or -self._other.is_behind) >= 0:
                    yield theirs
            elif self._takes(subject, theirs, ours, "compliance" not in theirs, "compliance" not in ours):
                yield theirs

    def _takes(self, subject: Subject, theirs: Record, ours: Record, theirs_failed: bool, ours_failed: bool) -> bool:
        """Where neither was overwritten, a record gives way to one that only adds to it, and a failure to a result."""
        if not self._other.order(subject):
            if theirs.items() <= ours.items() or ours.items() <= theirs.items():
                return len(theirs) > len(ours)
            if theirs_failed != ours_failed:
                if ours_failed:
                    self._other.take(subject)
                return ours_failed
        return self._other.wins(subject)


def _overlook_line_endings(theirs: Record, ours: Record, field: str) -> None:
    text, our_text = theirs.get(field), ours.get(field)
    if text and our_text and text != our_text and text_hash(text) == text_hash(our_text):
        theirs[field] = our_text
