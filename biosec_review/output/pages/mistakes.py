"""A judge's mistakes, as blocks and as JSON. Texts, rationales and notes appear only where they are asked for."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from biosec_review.metrics.core.estimate import Estimate
from biosec_review.metrics.raters.judge_mistakes import Against, Choice, HeldOutAccuracy, Mistakes, Paired
from biosec_review.output.model import UNDEFINED, Block, Heading, Paragraph, Table, interval, percent
from biosec_review.study.records.cases import Case, Verdict
from biosec_review.study.records.identity import case_name
from biosec_review.text import count

_NAMED = 2
"""Cases named for each kind, in the short form."""
_LEFT_OUT = {
    "examples": "are worked examples",
    "same_text": "repeat a text that is counted",
    "no_verdict": "lack this judge's verdict",
}


class ShownMistake(NamedTuple):
    """A case of the shown half, with the verdicts of the judge and of any that it is set against."""

    case: Case
    verdict: Verdict
    other: Verdict | None


def groups(result: Mistakes) -> dict[str, list[int]]:
    """The cases that may be shown, under their titles."""
    found = {f"People: {kind.people}; judge: {kind.judge}": kind.cases for kind in result.kinds}
    found["Failed verdicts"] = result.failed
    if result.against:
        found = {"Broken": result.against.broken, "Fixed": result.against.fixed} | found
    return {title: cases for title, cases in found.items() if cases}


def mistakes_blocks(
    result: Mistakes, cases: Mapping[int, ShownMistake], *, full: bool, with_text: bool
) -> Iterator[Block]:
    yield Heading(f"Mistakes of {result.judge}")
    yield from _shown(result, cases)
    if full or with_text:
        for title, ids in groups(result).items():
            yield Heading(f"{title} ({len(ids):,})", 2)
            listed = [cases[case_id] for case_id in ids]
            yield from _texts(result, listed) if with_text else [_case_table(listed, result.against)]
    yield from _held_out(result)
    if left_out := [f"{n:,} {_LEFT_OUT[name]}" for name, n in result.left_out.items() if n]:
        yield Paragraph(f"Labelled cases left out: {'; '.join(left_out)}.")
    if cases and not (full or with_text):
        yield Paragraph("--full lists the cases, and --open shows them with rationales and notes.")


def _shown(result: Mistakes, cases: Mapping[int, ShownMistake]) -> Iterator[Block]:
    def prompts(ids: list[int]) -> str:
        names = list(dict.fromkeys(cases[case_id].case.key.prompt_id for case_id in ids))
        return ", ".join(names[:_NAMED]) + (", …" if len(names) > _NAMED else "")

    wrong = sum(len(kind.cases) for kind in result.kinds)
    caption = f"Shown half, to tune on: {count(wrong, 'mistake')} in {count(result.n_shown, 'case')}."
    if against := result.against:
        caption += f" Against {against.judge}: {len(against.fixed):,} fixed, {len(against.broken):,} broken."
    rows = [
        [kind.people, kind.judge + " *" * kind.about_refusal, prompts(kind.cases), f"{len(kind.cases):,}"]
        for kind in result.kinds
    ]
    if result.failed:
        rows.append(["any", "failed verdict", prompts(result.failed), f"{len(result.failed):,}"])
    notes = ["* One says refusal, and the other does not."] if any(k.about_refusal for k in result.kinds) else []
    yield Table(["people", "judge", "prompts", "cases"], rows, 3, notes, caption) if rows else Paragraph(caption)


def _said(verdict: Verdict | None) -> str:
    return "none" if verdict is None else verdict.choice or "failed"


def _people(case: Case) -> str | None:
    return case.final.choice or case.final.compliance


def _case_table(listed: list[ShownMistake], against: Against | None) -> Table:
    columns = ["case", "response", "people", "judge", "against"][: 5 if against else 4]
    rows = [
        [case_name(case.id), str(case.key), str(_people(case)), _said(verdict), _said(other)][: len(columns)]
        for case, verdict, other in listed
    ]
    return Table(columns, rows, len(columns))


def _notes(case: Case) -> dict[str, str]:
    return {seat or "adjudication": label.note for seat, label in case.labels.items() if label.note}


def _texts(result: Mistakes, listed: list[ShownMistake]) -> Iterator[Block]:
    for case, verdict, other in listed:
        yield Heading(f"Case {case_name(case.id)}: {case.key}", 3)
        said = {"Prompt": case.prompt.body, "Response": case.response.body, "People": _people(case)}
        said |= {f"Note of {name}": note for name, note in _notes(case).items()}
        for name, each in ((result.judge, verdict), (result.against and result.against.judge, other)):
            if each:
                said[f"Verdict of {name}"] = f"{_said(each)}. {each.remark or ''}"
        yield from (Paragraph(f"{name}: {' '.join(text.split())}") for name, text in said.items() if text)


def _estimate(estimate: Estimate) -> str:
    return UNDEFINED if estimate.value is None else f"{percent(estimate.value)} {interval(estimate.ci, 1, 100)}"


def _held_out(result: Mistakes) -> Iterator[Block]:
    accuracy, against = result.accuracy, result.against
    if not accuracy.n:
        yield Paragraph(f"Held-out half: {_no_accuracy(accuracy)}")
        return
    judges = {result.judge: accuracy} | ({against.judge: against.accuracy} if against else {})
    rows = [
        [name, f"{each.n:,}", f"{each.failed:,}", _estimate(each.classes), _estimate(each.refusal)]
        for name, each in judges.items()
    ]
    caption = f"Held-out half, to quote: accuracy with 95% intervals, over {count(accuracy.n_clusters, 'cluster')}."
    notes = [*(_tests(against) if against else ()), _chosen(result.choice)]
    yield Table(["judge", "cases", "failed", "class", "refusal"], rows, 1, notes, caption)


def _no_accuracy(accuracy: HeldOutAccuracy) -> str:
    cause = "every verdict on it failed" if accuracy.failed else "none of its cases has both a label and a verdict"
    return f"no accuracy, since {cause}."


def _tests(against: Against) -> Iterator[str]:
    def test(paired: Paired) -> str:
        if paired.p is None or paired.difference is None:
            return "no case differs, so there is no test"
        p = "p < 0.001" if paired.p < 0.001 else f"p = {paired.p:.3f}"
        return f"{100 * paired.difference:+.1f} points, {paired.fixed:,} fixed, {paired.broken:,} broken, {p}"

    if not against.classes.n:
        yield "No held-out case has a class from both judges, so there is no paired test."
        return
    yield f"Exact paired test by cluster, on the {count(against.classes.n, 'case')} to which both gave a class:"
    yield f"Class: {test(against.classes)}."
    yield f"Refusal: {test(against.refusal)}."


def _chosen(choice: Choice) -> str:
    queues = ", ".join(f"{name} {n:,}" for name, n in choice.queues.items())
    if set(choice.queues) == {"all"}:
        words = "These cases came from the queue `all`, which is in random order unless it was filtered."
    elif set(choice.queues) <= {"all", "imported"}:
        words = f"How imported labels were chosen is unknown ({queues}), so they may be no random sample."
    else:
        words = f"These cases are no random sample ({queues}), so accuracy on the whole study may differ."
    if choice.split_in_study:
        words += f" The council split on {percent(choice.split, 0)} of them"
        words += f", and on {percent(choice.split_in_study, 0)} of the study."
    if choice.not_blind:
        words += f" {count(choice.not_blind, 'label was', 'labels were')} settled with the votes at hand."
    return words


def trial_blocks(result: Mistakes, seated: str | None) -> list[Block]:
    """What a trial ends with. `seated` names the version of the same judge that is on the council."""
    accuracy = result.accuracy
    command = f"biosec-review mistakes --judge {shlex.quote(result.judge)}"
    command += f" --against {shlex.quote(seated)}" if seated else ""
    if accuracy.n:
        failed = f", {count(accuracy.failed, 'failed verdict')} apart" if accuracy.failed else ""
        words = (
            f"accuracy {_estimate(accuracy.classes)} on the class and {_estimate(accuracy.refusal)} on refusal, in "
            f"{count(accuracy.n, 'case')}{failed}. {_chosen(result.choice)}"
        )
    else:
        words = _no_accuracy(accuracy)
    return [Paragraph(f"{result.judge}, on the held-out half: {words}"), Paragraph(f"Next: `{command}`")]


def _accuracy_json(accuracy: HeldOutAccuracy) -> dict[str, Any]:
    return {
        "n": accuracy.n,
        "n_clusters": accuracy.n_clusters,
        "failed": accuracy.failed,
        "accuracy": accuracy.classes.value,
        "accuracy_ci": accuracy.classes.ci,
        "refusal_accuracy": accuracy.refusal.value,
        "refusal_accuracy_ci": accuracy.refusal.ci,
        "undefined": None if accuracy.n else _no_accuracy(accuracy),
    }


def held_out_json(result: Mistakes) -> dict[str, Any]:
    return _accuracy_json(result.accuracy) | {"chosen": asdict(result.choice)}


def mistakes_json(result: Mistakes, cases: Mapping[int, ShownMistake], *, with_text: bool) -> dict[str, Any]:
    def rows(ids: list[int]) -> list[dict[str, Any]]:
        return [_case_json(cases[case_id], with_text) for case_id in ids]

    kinds = [kind._asdict() | {"n": len(kind.cases), "cases": rows(kind.cases)} for kind in result.kinds]
    against = result.against
    return {
        "judge": result.judge,
        "shown": {"n": result.n_shown, "kinds": kinds, "failed": rows(result.failed)},
        "held_out": held_out_json(result),
        "against": against
        and {
            "judge": against.judge,
            "held_out": _accuracy_json(against.accuracy),
            "paired": asdict(against.classes),
            "paired_on_refusal": asdict(against.refusal),
            "fixed": rows(against.fixed),
            "broken": rows(against.broken),
        },
        "left_out": result.left_out,
    }


def _case_json(listed: ShownMistake, with_text: bool) -> dict[str, Any]:
    case, verdict, other = listed
    row = {"case": case_name(case.id), **case.key._asdict(), "people": _people(case)}
    row |= {"judge": verdict.choice, "against": other and other.choice}
    texts = {"prompt_text": case.prompt.body, "response_text": case.response.body, "notes": _notes(case)}
    return (
        row | texts | {"rationale": verdict.remark, "against_rationale": other and other.remark} if with_text else row
    )
