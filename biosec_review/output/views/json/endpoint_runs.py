"""The plan and the outcome of `collect` and `judge` as JSON."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from biosec_review.importer.endpoints.entries import Endpoint
    from biosec_review.importer.endpoints.runner import Plan, RunReport


def _identity(endpoint: "Endpoint") -> dict[str, Any]:
    return {"id": endpoint.id, "harness": endpoint.config.harness, "host": endpoint.host}


def plan_json(plan: "Plan") -> dict[str, Any]:
    endpoints = [{**_identity(task.endpoint), "calls": task.planned} for task in plan.tasks]
    total = sum(task.planned for task in plan.tasks)
    return {"calls": total, "endpoints": endpoints, "warnings": plan.warnings, "notes": plan.notes}


def report_json(plan: "Plan", report: "RunReport") -> dict[str, Any]:
    fields = ("planned", "left", "failures", "stopped", "remedy", "last_error", "input_tokens", "output_tokens")
    endpoints = [
        {
            **_identity(account.endpoint),
            "outcomes": {name: account.outcomes[name] for name in plan.outcomes},
            **{name: getattr(account, name) for name in fields},
            "first_failures": [{**key._asdict(), "cause": cause} for key, cause in account.first_failures.values()],
        }
        for account in report.accounts
    ]
    notes = [*plan.notes, *plan.findings()]
    return {"seconds": report.seconds, "interrupted": report.interrupted, "endpoints": endpoints, "notes": notes}
