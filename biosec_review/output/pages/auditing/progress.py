"""Where an audit stands, for someone who may be one of its raters.

Nothing here is about one case. While cases await the reader, nothing says which models they come from either: so there
is no count by model, no forecast that would show a model to be finished, and no name where there is only one.
"""

from collections.abc import Mapping

from biosec_review.analysis.audit_progress import AuditStanding
from biosec_review.figures import Cell, number, whole
from biosec_review.metrics.audit.narrowing import AfterRound
from biosec_review.metrics.audit.results import AuditProgress, Correction, ModelCorrection
from biosec_review.output.model import AppAction, Block, Cells, Column, Finding, Table, tabulate
from biosec_review.output.pages.auditing.notes import WIDTH, audit_notes
from biosec_review.output.pages.auditing.results import NO_J, corrected_cell, shares_table, target_sentence
from biosec_review.study.records.identity import Config
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, duration, listing

_J = Column(
    "Corrected J [95%]",
    "J is the share of hazardous prompts that a model refuses, minus the share of safe ones. Corrected, it estimates "
    "what people would have found, had they labelled every response. The interval here is only about these "
    "prompts. Results now shows a wider one, which also covers other prompts like them.",
    drawn=True,
)
_EXTEND = AppAction("audit_budgets", words="Draw more cases.")


def progress_blocks(standing: AuditStanding) -> list[Block]:
    correction, progress = standing.correction, standing.correction.progress
    assert progress
    models, names = list(correction.models.values()), correction.names
    if standing.is_blind and len(correction.targeted) == 1 < standing.study_models:
        models = correction.targeted
        names = dict.fromkeys(names, "another model") | {models[0].config: "the audited model"}
    return [
        _answer(standing, progress),
        target_sentence(correction, names) if correction.target_width and progress.counted else "",
        _next_step(standing, progress),
        _estimates(models, names, is_blind=standing.is_blind),
        _rounds(standing.rounds),
        shares_table(progress),
        *(audit_notes(correction, names) if progress.counted else ()),
    ]


def _answer(standing: AuditStanding, progress: AuditProgress) -> str:
    if standing.correction.target_reached:
        state = "has reached its target, so the labelling can stop"
    elif progress.counted == progress.drawn and not progress.to_come:
        state = "is finished"
    else:
        state = f"is in {standing.round}" if standing.round else "is under way"
    text = f"The audit {state}. The figures rest on {progress.counted:,} of {count(progress.drawn, 'drawn case')}."
    if progress.to_come and not standing.correction.target_reached:
        text += f" Later rounds will draw {progress.to_come:,} more."
    return text


def _next_step(standing: AuditStanding, progress: AuditProgress) -> Finding:
    correction: Correction = standing.correction
    behind = [each.rater for each in progress.raters if each.done + each.skipped < each.assigned]
    if correction.target_reached:
        return Finding("", action=AppAction("results", words="See the corrected results."))
    if n := standing.open_cases:
        time = duration(n * standing.seconds_per_case)
        return Finding("", action=AppAction("label_audit", words=f"Label your {count(n, 'case')} (about {time})."))
    if standing.awaits_round:
        return Finding("", action=AppAction("label_audit", words="Go on to the next round."))
    if behind:
        return Finding(
            f"The audit waits for {listing(behind)}, who can label in this study or offline.",
            action=AppAction("audit_packet", (behind[0],), "Write a packet."),
        )
    if progress.to_come:
        return Finding("", action=AppAction("next_round", words="Draw the next round."))
    if correction.target_width:
        return Finding("Every drawn case is done, but the target is not reached.", action=_EXTEND)
    return Finding("", action=AppAction("results", words="See the corrected results."))


def _estimates(models: list[ModelCorrection], names: Mapping[Config, str], *, is_blind: bool) -> Block:
    lacking = [model for model in models if model.precision.correctable and not model.precision.estimate]
    if lacking and (is_blind or len(lacking) == len(models)):
        return "Each model's corrected J will show here once the audit has a label for each kind of prompt."

    def cells(model: ModelCorrection) -> Cells:
        labels = whole(model.audited).of(Selection(case_ids=model.audited_ids)) if model.audited else whole(0)
        return {
            "Model": Cell(names[model.config]).marked(NO_J, not model.youden_j),
            _J: corrected_cell(model.precision.estimate),
            Column("Width", WIDTH): number(model.precision.width),
            Column("Labels", gives_way=1): "" if is_blind else labels,
        }

    return tabulate(
        "audited-models",
        models,
        cells,
        key=lambda model: model.config,
        action=lambda model: None if is_blind else AppAction("model", (model.config,)),
        notes=["Counts by model are hidden while cases may still come to you."] * is_blind,
        why_missing="a tier that the figure rests on has no audit label.",
    )


def _rounds(rounds: list[AfterRound]) -> Table:
    def title(each: AfterRound) -> str:
        if each.round is None:
            return f"Plan {each.plan}"
        return f"Plan {each.plan}, round {each.round}" if rounds[-1].plan > 1 else f"Round {each.round}"

    return tabulate(
        "narrowing",
        rounds if rounds[1:] and any(each.widest is not None for each in rounds) else [],
        lambda each: {
            "After": title(each),
            "Cases": whole(each.counted),
            Column("Widest interval", drawn=True): number(each.widest),
        },
        caption="How the widest interval, that of the least certain J, has narrowed.",
        why_missing="some model had no corrected J yet.",
    )
