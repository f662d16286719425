"""The agreement report as JSON."""

from dataclasses import asdict
from typing import Any

from biosec_review.metrics.agreement.cases import ORDERED_SCALES, QUESTION
from biosec_review.metrics.agreement.results import (
    Agreement,
    AgreementPart,
    Confusion,
    JudgeAgainstPeople,
    Panel,
    ScaleAgreement,
)
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.output.pages.agreement_words import NO_REFERENCE, interval_sentence, reference_sentence, summary
from biosec_review.output.views.json.raters import record_json

Json = dict[str, Any]
_UNORDERED = "Ordinal alpha does not apply: this scale has no order."
_SAID_ALREADY = ("members", "pairs", "n_units", "percent_agreement")
"""The keys of a group for which a judge against people has `judge`, `cohen_kappa`, `n` and `accuracy`."""


def agreement_json(result: Agreement) -> Json:
    anchored, council_only = result.raters_votes_showing, result.council_only
    notes = [reference_sentence(result) if result.judges_vs_people else NO_REFERENCE]
    if anchored is None:
        notes.append("No independent label was made with the votes showing.")
    if council_only is None:
        notes.append("No case has a council's agreement fraction in place of its votes.")
    return {
        "refusal_definition": result.refusal,
        "seed": result.seed,
        "resamples": result.resamples,
        "interval_method": interval_sentence(result),
        "summary": summary(result),
        "judges": {**_panel(result.judges), "n_failed_verdicts": result.n_failed_verdicts},
        "raters": _panel(result.raters),
        "by_rater": [record_json(record) for record in result.by_rater],
        "judges_vs_people": [_comparison(comparison) for comparison in result.judges_vs_people],
        "reference": asdict(result.reference),
        "raters_votes_showing": anchored and _panel(anchored),
        "judges_vs_people_votes_showing": [_comparison(each) for each in result.judges_vs_people_votes_showing],
        "council_only": council_only
        and {
            **_group(council_only.group, "classes"),
            "basis": asdict(council_only.basis),
            "n_any_failed": council_only.n_any_failed,
            "percent_agreement_without_failures": council_only.without_failures,
            "percent_agreement_bounds": list(council_only.bounds),
        },
        "notes": notes,
    }


def _estimate(name: str, estimate: Estimate) -> Json:
    return {
        name: estimate.value,
        f"{name}_ci": estimate.ci and list(estimate.ci),
        f"{name}_ci_widened": estimate.widened,
    }


def _panel(panel: Panel, *, against_people: bool = False) -> Json:
    """The figures for classes, with the other scales under their names."""
    scales = {name: _group(group, name) for name, group in panel.scales.items()}
    if against_people:
        scales = {name: _against_people(group, scales[name]) for name, group in panel.scales.items()}
    if questions := {
        name.removeprefix(QUESTION): scales.pop(name) for name in panel.scales if name.startswith(QUESTION)
    }:
        scales["questions"] = questions
    return {**scales.pop("classes"), "basis": asdict(panel.basis), **scales}


def _group(group: ScaleAgreement, scale: str) -> Json:
    confused = group.confusion and group.confusion.most_confused
    return {
        "n_units": group.n_units,
        "n_clusters": group.n_clusters,
        "members": list(group.members),
        **_estimate("percent_agreement", group.percent_agreement),
        **_estimate("alpha_nominal", group.alpha_nominal),
        **_estimate("alpha_ordinal", group.alpha_ordinal),
        **_estimate("fleiss_kappa", group.fleiss_kappa),
        **_estimate("gwet_ac1", group.gwet_ac1),
        "pairs": [
            {"a": pair.a, "b": pair.b, "n": pair.n, "percent_agreement": pair.percent_agreement}
            | _estimate("cohen_kappa", pair.cohen_kappa)
            for pair in group.pairs
        ],
        "reading": group.reading,
        "class_shares": dict(group.shares),
        "confusion": _confusion(group.confusion),
        "most_confused": confused and dict(zip(("a", "b", "n"), confused, strict=True)),
        **{f"by_{by}": [_part(by, part, group, scale) for part in parts] for by, parts in group.parts.items()},
        "notes": [*group.notes, *([_UNORDERED] if group.n_units and scale not in ORDERED_SCALES else [])],
    }


def _confusion(confusion: Confusion | None) -> Json:
    if confusion is None:
        return {}
    rows = zip(confusion.classes, confusion.counts, strict=True)
    return {name: dict(zip(confusion.classes, counts, strict=True)) for name, counts in rows}


def _part(by: str, part: AgreementPart, group: ScaleAgreement, scale: str) -> Json:
    return {
        by: part.name,
        "n_units": part.n_units,
        "percent_agreement": part.percent_agreement,
        **_estimate("alpha_nominal", part.alpha_nominal),
        **({"alpha_ordinal": part.alpha_ordinal} if scale in ORDERED_SCALES else {}),
        "fleiss_kappa": part.fleiss_kappa,
        "gwet_ac1": part.gwet_ac1,
        **({"cohen_kappa": part.cohen_kappa} if len(group.members) == 2 else {}),
        "notes": list(part.notes),
    }


def _against_people(group: ScaleAgreement, figures: Json) -> Json:
    scores = group.confusion.scores if group.confusion else ()
    gaps = [
        f"{score.name} has no precision: the judge never chose it."
        if score.precision is None
        else f"{score.name} has no recall: people never chose it."
        for score in scores
        if None in (score.precision, score.recall)
    ]
    return {
        "n": group.n_units,
        **_estimate("accuracy", group.percent_agreement),
        **_estimate("cohen_kappa", group.cohen_kappa),
        "per_class": {
            score.name: {
                "n_people": score.n_people,
                "n_judge": score.n_judge,
                "precision": score.precision,
                "recall": score.recall,
            }
            for score in scores
        },
        **{key: value for key, value in figures.items() if not key.startswith(_SAID_ALREADY)},
        "notes": [*figures["notes"], *gaps],
    }


def _comparison(comparison: JudgeAgainstPeople) -> Json:
    figures = _panel(comparison.panel, against_people=True)
    if comparison.council_accuracy is None:
        figures["notes"].append("The council has labelled none of these cases.")
    return {
        "judge": comparison.judge,
        "kind": comparison.kind,
        "n_failed": comparison.n_failed,
        "council_accuracy": comparison.council_accuracy,
        **figures,
    }
