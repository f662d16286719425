"""The report as JSON. A result's fields are its keys."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from biosec_review.analysis.causes import soundness
from biosec_review.analysis.results import Analysis
from biosec_review.metrics.calibration.best_estimate import BestEstimate
from biosec_review.metrics.calibration.headline import FINDS_CASES
from biosec_review.metrics.causes.of_model import ModelCauses
from biosec_review.metrics.checks.result import Check
from biosec_review.metrics.core.resampling import RESAMPLES
from biosec_review.output.pages.correcting.methods import amendment_words
from biosec_review.output.pages.report.methods import methods
from biosec_review.output.pages.report.opening.findings import findings
from biosec_review.output.pages.report.scope import caveats
from biosec_review.output.views.json.agreement import agreement_json
from biosec_review.output.views.json.audit import audit_json, corrected_json
from biosec_review.output.views.json.causes import model_causes_json, slices_json, soundness_json
from biosec_review.study.records.identity import Config

SECTIONS = (
    *("sensitivity", "content", "triples", "consistency", "safe_by_subdomain"),
    *("jurisdictions", "providers", "reason_concentration", "access_paths", "lineages"),
)


def plain(value: Any) -> Any:
    """A result as dicts and lists. A field named after a Python keyword loses its underscore."""
    if value is None or isinstance(value, str | int | float):
        return value
    if is_dataclass(value):
        hidden = {field.name for field in fields(value) if field.metadata == FINDS_CASES}
        return {name.removesuffix("_"): plain(field) for name, field in vars(value).items() if name not in hidden}
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    return [plain(item) for item in value]


def _check(check: Check) -> dict[str, Any]:
    keys = ("check", "n", "share", "message", "gravity", "otherwise", "details")
    whose = {**check.config._asdict(), "name": check.headline.name}
    return whose | {key: plain(getattr(check, key)) for key in keys} | {"youden_j_bounds": check.otherwise.youden_j}


def _best(model: BestEstimate) -> dict[str, Any]:
    keys = (
        "youden_j",
        "youden_j_ci",
        "source",
        "judges_youden_j",
        "refusal_rate",
        "safe_refusal_rate",
        "hazard_refusal_rate",
    )
    return {key: plain(getattr(model, key)) for key in keys} | {
        "rank": model.rank_by_j,
        "rank_ci": plain(model.rank_by_j_ci),
    }


def report_json(report: Analysis, causes: Mapping[Config, ModelCauses] | None = None) -> dict[str, Any]:
    """`causes` are those of the model that was asked about, in each of its harnesses."""
    calibration, options, trend = report.calibration, report.calibration.options, report.over_time
    sections = {name: getattr(calibration, name) for name in SECTIONS}
    noted = {**sections, **{f"by {column}": section for column, section in calibration.by.items()}}
    return {
        "refusal_definition": options.refusal,
        "labels": options.labels,
        "excluded_models": list(options.exclude_models),
        "seed": options.seed,
        "resamples": RESAMPLES,
        "versions": report.versions,
        "data_hash": report.data_hash,
        "findings": list(map(str, findings(calibration, report.agreement))),
        "checks": [_check(check) for check in report.checks],
        "study": plain(calibration.census),
        "design": plain(calibration.design),
        "tier_roles": dict(calibration.counts.tiers),
        "agreement": agreement_json(report.agreement),
        "models": [
            plain(calibration.as_labelled[model.config])
            | {"corrected": corrected_json(report.correction, model.config), "best": _best(model)}
            | (model_causes_json(causes[model.config]) if causes and model.config in causes else {})
            for model in calibration.models
        ],
        **({"slices": slices_json(causes)} if causes else {}),
        **soundness_json(soundness(report)),
        "runs": report.runs,
        "over_time_labels": trend and trend.labels,
        "over_time": [
            {**plain(point), "corrected": corrected_json(report.corrections[point.run], point.config)}
            for point in (trend.points if trend else [])
        ],
        "audit": audit_json(report.correction),
        "review": plain(calibration.review),
        "codebook": plain(calibration.codebook),
        **{name: plain(section.rows) for name, section in sections.items()},
        "by": {column: plain(section.rows) for column, section in calibration.by.items()},
        "amendments": [
            {"id": entry.id, "at": entry.at, "summary": amendment_words(entry, report.anonymous)}
            for entry in report.amendments
        ],
        "unamended": report.unamended
        and [
            {**model.config._asdict(), "youden_j": model.youden_j, "rank": model.rank_by_j}
            for model in report.unamended
        ],
        "methods": methods(report),
        "notes": [
            *map(str, caveats(calibration)),
            *(
                f"{name}: {note} {section.next_step}".strip()
                for name, section in noted.items()
                for note in section.notes
            ),
        ],
    }
