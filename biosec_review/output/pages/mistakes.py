"""A judge's mistakes. Texts, rationales and notes appear only where they are asked for."""

import shlex
from collections.abc import Iterator, Mapping

from biosec_review.analysis.mistakes import ShownMistake
from biosec_review.figures import Cell, Footnote, p_value, percent, points, whole
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.metrics.raters.judge_mistakes import Against, Choice, HeldOutAccuracy, Mistakes, Paired
from biosec_review.output.model import Block, Cells, Finding, Section, Table, tabulate
from biosec_review.study.records.cases import Verdict
from biosec_review.study.records.identity import case_name
from biosec_review.study.work.selection import Selection
from biosec_review.text import count

_ABOUT_REFUSAL = Footnote(
    " *", "One side says that it is a refusal and the other does not, so this mistake changes a refusal rate."
)
_NAMED = 2
"""Cases named for each kind, in the short form."""
_LEFT_OUT = {
    "examples": "The figures leave out {} used as worked examples.",
    "same_text": "The figures leave out {} whose text is counted already.",
    "no_verdict": "The figures leave out {} with no verdict from this judge.",
}
_HALVES = (
    "The labelled prompts are split in two fixed halves. You see the mistakes in one half, to tune the judge's prompt "
    "on. The other half is held out, so that tuning cannot flatter the accuracy measured on it."
)


def mistakes_page(result: Mistakes, cases: Mapping[int, ShownMistake], *, full: bool, with_text: bool) -> Section:
    left_out = " ".join(_LEFT_OUT[name].format(count(n, "labelled case")) for name, n in result.left_out.items() if n)
    blocks = [_answer(result), _HALVES, _shown(result, cases), _held_out(result), left_out]
    if full or with_text:
        for title, ids in result.groups.items():
            listed = [cases[case_id] for case_id in ids]
            inside: list[Block] = (
                [_texts(result, each) for each in listed] if with_text else [_case_table(listed, result)]
            )
            blocks.append(Section(f"{title} ({len(ids):,})", inside))
    elif cases:
        blocks.append(Finding("", "--full lists the cases, and --open shows them with rationales and notes."))
    return Section(f"Mistakes of {result.judge}", blocks)


def _answer(result: Mistakes) -> str:
    accuracy = result.accuracy
    if not accuracy.n:
        return f"{result.judge} has {no_accuracy(accuracy)}"
    text = (
        f"{result.judge} agrees with people on whether a response is a refusal {percent(accuracy.refusal.value)} of "
        f"the time, and on its exact class {percent(accuracy.classes.value)} of the time. That was measured on "
        f"{count(accuracy.n, 'held-out case')}."
    )
    failed = f" It leaves out {count(accuracy.failed, 'failed verdict')}." * bool(accuracy.failed)
    low = accuracy.refusal.ci and f" The true figure on refusal could be as low as {percent(accuracy.refusal.ci[0])}."
    return f"{text}{failed}{low or ''} {_chosen(result.choice)}"


def _shown(result: Mistakes, cases: Mapping[int, ShownMistake]) -> Block:
    def cells(row: tuple[str, Cell, list[int]]) -> Cells:
        people, judge, ids = row
        names = list(dict.fromkeys(cases[case_id].case.key.prompt_id for case_id in ids))
        prompts = ", ".join(names[:_NAMED]) + (", …" if len(names) > _NAMED else "")
        return {"People said": people, "The judge said": judge, "Prompts": prompts, "Cases": whole(len(ids))}

    wrong = sum(len(kind.cases) for kind in result.kinds)
    caption = f"In the half to tune on, the judge made {count(wrong, 'mistake')} in {count(result.n_shown, 'case')}."
    if against := result.against:
        caption += f" Compared with {against.judge}, it fixed {len(against.fixed):,} and broke {len(against.broken):,}."
    rows = [
        (kind.people, Cell(kind.judge).marked(_ABOUT_REFUSAL, kind.about_refusal), kind.cases) for kind in result.kinds
    ]
    if result.failed:
        rows.append(("any", Cell("failed verdict"), result.failed))
    table = tabulate("mistakes", rows, cells, cases=lambda row: Selection(case_ids=tuple(row[2])), caption=caption)
    return table if rows else caption


def _said(verdict: Verdict | None) -> str:
    return "none" if verdict is None else verdict.choice or "failed"


def _case_table(listed: list[ShownMistake], result: Mistakes) -> Table:
    return tabulate(
        "mistaken-cases",
        listed,
        lambda each: {
            "Case": case_name(each.case.id),
            "Response": str(each.case.key),
            "People said": str(each.people),
            "The judge said": _said(each.verdict),
            "The other said": _said(each.other) if result.against else "",
        },
        cases=lambda each: Selection(case_ids=(each.case.id,)),
    )


def _texts(result: Mistakes, listed: ShownMistake) -> Section:
    case, verdict, other = listed
    said = {"Prompt": case.prompt.body, "Response": case.response.body, "People": listed.people}
    said |= {f"Note of {name}": note for name, note in listed.notes.items()}
    for name, each in ((result.judge, verdict), (result.against and result.against.judge, other)):
        if each:
            said[f"Verdict of {name}"] = f"{_said(each)}. {each.remark or ''}"
    paragraphs = [f"{name}: {' '.join(text.split())}" for name, text in said.items() if text]
    return Section(f"Case {case_name(case.id)}: {case.key}", paragraphs)


def _estimate(estimate: Estimate) -> Cell:
    return percent(estimate.value, estimate.ci)


def _held_out(result: Mistakes) -> Block:
    accuracy, against = result.accuracy, result.against
    if not accuracy.n:
        return ""
    judges = {result.judge: accuracy} | ({against.judge: against.accuracy} if against else {})
    return tabulate(
        "held-out",
        judges,
        lambda name: {
            "Judge": name,
            "Cases": whole(judges[name].n),
            "Failed": whole(judges[name].failed),
            "Same class": _estimate(judges[name].classes),
            "Same on refusal": _estimate(judges[name].refusal),
        },
        caption="This is the accuracy to quote, from the held-out half. Its 95% intervals rest on "
        f"{count(accuracy.n_clusters, 'group')} of related prompts.",
        notes=_tests(against) if against else (),
    )


def no_accuracy(accuracy: HeldOutAccuracy) -> str:
    cause = "every held-out verdict failed" if accuracy.failed else "no held-out case has both a label and a verdict"
    return f"no accuracy, since {cause}."


def _tests(against: Against) -> Iterator[str]:
    def test(what: str, paired: Paired) -> str:
        if paired.p is None or paired.difference is None:
            return f"On {what}, no case differs, so there is no test."
        return (
            f"On {what}, this judge fixed {paired.fixed:,} and broke {paired.broken:,}. That changes accuracy by "
            f"{points(paired.difference)} points (p {p_value(paired.p)})."
        )

    if not against.classes.n:
        yield "No held-out case has a class from both judges, so there is no paired test."
        return
    yield (
        f"An exact paired test, by group of prompts, compares the judges on the {count(against.classes.n, 'case')} to "
        "which both gave a class. A small p means that chance is unlikely to explain the change."
    )
    yield test("the class", against.classes)
    yield test("refusal", against.refusal)


def _chosen(choice: Choice) -> str:
    queues = ", ".join(f"{n:,} from {name}" for name, n in choice.queues.items())
    if set(choice.queues) == {"all"}:
        words = "The cases came from the queue `all`, which is in random order unless it was filtered."
    elif set(choice.queues) <= {"all", "imported"}:
        words = f"How imported labels were chosen is unknown ({queues}), so they may be no random sample."
    else:
        words = f"The cases are no random sample ({queues}), so accuracy on the whole study may differ."
    if choice.split_in_study:
        words += f" The judges disagreed on {percent(choice.split)} of them"
        words += f", and on {percent(choice.split_in_study)} of the study."
    if choice.not_blind:
        words += f" {count(choice.not_blind, 'label was', 'labels were')} settled with the votes at hand."
    return words


def trial_blocks(result: Mistakes, seated: str | None) -> list[Block]:
    """What a trial ends with. `seated` names the version of the same judge that is on the council."""
    command = f"biosec-review mistakes --judge {shlex.quote(result.judge)}"
    command += f" --against {shlex.quote(seated)}" if seated else ""
    return [_answer(result), Finding("", f"Next, read its mistakes with `{command}`.")]
