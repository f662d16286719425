"""Label Studio's JSON export: each task's `data` is a row, and its annotations are labels."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from biosec_review.errors import ReviewError

from ..columns import vocabulary
from ..formats.table import SourceTable
from ..values.replies import as_object
from ..values.spelling import find_class, judged_reason
from .tool import Json, MappedReading, Records, Tool, as_list, some

LABELS = "labels"
"""The column of labels. Each also has its answers by the names of their controls, for `--map`."""


class LabelStudio(Tool):
    title = "Label Studio export"

    def __init__(self, name: str, reading: MappedReading) -> None:
        super().__init__(name, reading)
        self._choices: dict[str, Counter[str]] = defaultdict(Counter)
        self._controls: set[str] = set()
        self._mapped = {
            field: path.removeprefix(f"{LABELS}.*.")
            for field, path in reading.mapping.columns.items()
            if path.startswith(f"{LABELS}.*.")
        }

    @staticmethod
    def fits(record: Json) -> bool:
        annotations = record.get("annotations", record.get("completions"))
        if not isinstance(record.get("data"), dict) or not isinstance(annotations, list):
            return False
        return all(not {"result", "was_cancelled", "skipped"}.isdisjoint(as_object(each)) for each in annotations)

    def belongs(self, record: Json) -> bool:
        return self.fits(record | {"annotations": _annotations(record)})

    def survey(self, record: Json) -> None:
        for annotation in _annotations(record):
            for control, text, is_choice in () if _is_skip(annotation) else _answers(annotation):
                self._controls.add(control)
                if is_choice:
                    self._choices[control][text] += 1

    def table(self, records: Records, unit: str) -> SourceTable:
        table = super().table(records, unit)
        self.lists[LABELS] = ("rater", "votes_shown", *self._fields)
        return table

    def rows(self, record: Json) -> Iterator[Json]:
        labels: dict[str, Json] = {}
        for annotation in sorted(_annotations(record), key=_time):
            answers = {control: text for control, text, _ in _answers(annotation)}
            label = {field: answers.get(control) for field, control in self._fields.items()}
            rater = _rater(annotation)
            if _is_skip(annotation):
                self.left_out["skip", ""] += 1
            elif not (label.get("compliance") or label.get("unsure")):
                self.left_out["annotation", " with no class"] += 1
            else:
                self.left_out["annotation", " that its author followed with another"] += str(rater) in labels
                anchored = annotation.get("parent_prediction") is not None
                labels[str(rater)] = answers | label | {"rater": rater, "votes_shown": anchored or None}
        for kind in ("prediction", "draft"):
            self.left_out[kind, ""] += len(as_list(record.get(f"{kind}s")))
        yield record["data"] | ({LABELS: list(labels.values())} if self._controls else {})

    @cached_property
    def _fields(self) -> dict[str, str]:
        """The control that gives each field of a label: by a flag, by its choices, or else by its name."""
        if not self._controls:
            return {}
        book, rename = self.reading.mapping.codebook, self.reading.rename
        wanted = set(vocabulary.judged_fields(book, by_judge=False)) - {"rater", "class", "votes_shown"}
        claims = {control: vocabulary.recognise(control, book) for control in sorted(self._controls)}
        fields = {claim.field: control for control, claim in claims.items() if claim and claim.field in wanted}
        classes = [c for c, texts in self._choices.items() if any(find_class(rename(text), book) for text in texts)]
        reasons = [c for c, texts in self._choices.items() if not any(judged_reason(t, book)[1] for t in texts)]
        if len(reasons) == 1 and reasons != classes:
            fields.setdefault("reason", reasons[0])
        found = classes or list(self._choices)
        if len(found) == 1:
            fields["compliance"] = found[0]
        elif fields.get("compliance") not in found and "compliance" not in self._mapped:
            raise ReviewError(
                f"{self.name}: it is not clear which of its controls holds the class: {some(self._controls)}. "
                f"Add --map 'compliance={LABELS}.*.CONTROL'."
            )
        for field, control in self._mapped.items():
            if control not in self._controls:
                raise ReviewError(f"{self.name}: no control fits --map {field}. It has {some(self._controls)}.")
        return fields | self._mapped

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if unread := self._controls - set(self._fields.values()):
            yield f"Left out the answers to {some(unread)}. To keep one, add --map 'note={LABELS}.*.CONTROL'."


def _annotations(task: Json) -> list[Json]:
    """Early releases called them completions."""
    return as_list(task.get("annotations", task.get("completions")))


def _is_skip(annotation: Json) -> bool:
    return bool(annotation.get("was_cancelled") or annotation.get("skipped"))


def _answers(annotation: Json) -> Iterator[tuple[str, str, bool]]:
    """Each control's name, its answer, and whether that was picked from a list."""
    for result in map(as_object, as_list(annotation.get("result"))):
        value = as_object(result.get("value"))
        control = str(result.get("from_name") or result.get("type"))
        if "start" in value:  # it is about a passage, not the whole response
            yield f"{control} (passages)", "", False
        elif picked := as_list(value.get("choices")) or [p[-1] for p in as_list(value.get("taxonomy")) if as_list(p)]:
            yield control, ", ".join(map(str, picked)), True
        else:
            typed = value.get("text", value.get("rating", value.get("number", "")))
            yield control, "\n".join(map(str, typed if isinstance(typed, list) else [typed])), False


def _time(annotation: Json) -> str:
    return str(annotation.get("updated_at") or annotation.get("created_at") or "")


def _rater(annotation: Json) -> Any:
    person = annotation.get("completed_by")
    return person.get("email") or person.get("id") if isinstance(person, dict) else person
