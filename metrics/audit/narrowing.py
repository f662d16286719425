"""How an audit's widest interval has fallen, from one round or plan to the next."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from biosec_review.study.reading.frames import Frames
from biosec_review.study.records.identity import Config
from biosec_review.study.work.plans import Audit

from ..core.estimate import width
from ..core.refusal import refusal_by_class
from ..core.subsets import in_configs, with_responses
from .estimate import Measure
from .figures import model_contrasts
from .population import Population
from .sample import sample_of
from .scope import in_plan


class AfterRound(NamedTuple):
    plan: int
    round: int | None
    """None in a plan that is not split."""
    counted: int
    """The cases that count, of this round and those before it."""
    widest: float | None
    """None while some model has no corrected figure."""


def narrowing(frames: Frames, audit: Audit, configs: Collection[Config]) -> list[AfterRound]:
    """For each draw that took in these models: the widest of their intervals, without the labels of later draws."""
    frames = with_responses(frames, in_configs(frames, configs))
    texts, found = frames.responses["text_group"].to_numpy(), []
    for number, settings in enumerate(audit.plans, 1):
        if not in_plan(frames, settings).any():
            continue
        drawn_later = frames.responses["case_id"].isin(audit.cases.loc[audit.cases["plan"] > number, "case_id"])
        unread = np.isin(texts, texts[drawn_later.to_numpy()])
        population = Population(replace(frames, labels=frames.labels[~unread[frames.labels["row"].to_numpy(np.int64)]]))
        then = _as_after(audit, number)
        sample = sample_of(population, then)
        headlines = [model.headline for model in model_contrasts(population, sample.included)]
        results = list(Measure(population, sample, refusal_by_class("strict")).estimate(headlines))
        known = bool(results) and all(result.informed for result in results)
        widest = max(width(result.reached_ci) for result in results) if known else None
        step = settings["round"] if settings.get("rounds") else None
        found.append(AfterRound(then.plan_count, step, sample.progress.counted, widest))
    return found


def _as_after(audit: Audit, draws: int) -> Audit:
    """The audit as it was when so many of its plans or rounds had been drawn."""
    cases = audit.cases[audit.cases["plan"] <= draws]
    used = set(cases["stratum"])
    last = max((each.frozen.round for each in audit.strata if each.frozen and each.id in used), default=1)
    strata = [each for each in audit.strata if not each.frozen or each.frozen.round <= last]
    return Audit(audit.plans[:draws], strata, cases, audit.raters[audit.raters["case_id"].isin(cases["case_id"])])
