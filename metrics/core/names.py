"""The one name by which a model is shown."""

from collections import Counter
from collections.abc import Collection

import pandas as pd

from biosec_review.study.records.identity import Config


def display_names(responses: pd.DataFrame, models: pd.DataFrame) -> dict[str, str]:
    """For each model's id, its display name, unless it has none or shares it with another model."""
    given = models["display_name"].dropna().items() if "display_name" in models else ()
    shown = {model: str(name) for model, name in given if str(name).strip()}
    names = {model: shown.get(model, model) for model in responses["model"].cat.categories}
    uses = Counter(names.values())
    return {model: name if uses[name] == 1 else model for model, name in names.items()}


def config_names(configs: Collection[Config], names: dict[str, str]) -> dict[Config, str]:
    """With the harness, and with the run where a model is there in several."""
    runs = Counter((config.model, config.harness) for config in configs)
    found = {}
    for config in configs:
        details = ", ".join(filter(None, (config.harness, config.run * (runs[config.model, config.harness] > 1))))
        found[config] = f"{names[config.model]} ({details})" if details else names[config.model]
    return found
