"""The one name by which a model is shown, and which values of an attribute are no names at all."""

from collections import Counter
from collections.abc import Collection

import pandas as pd

from biosec_review.study.records.identity import Config, shown_names
from biosec_review.text import reads_as_text


def display_names(responses: pd.DataFrame, models: pd.DataFrame) -> dict[str, str]:
    given = models["display_name"].dropna().astype(str) if "display_name" in models else {}
    return shown_names({model: given.get(model) for model in responses["model"].cat.categories})


def config_names(configs: Collection[Config], names: dict[str, str]) -> dict[Config, str]:
    """With the harness, and with the run where a model is there in several."""
    runs = Counter((config.model, config.harness) for config in configs)
    found = {}
    for config in configs:
        details = ", ".join(filter(None, (config.harness, config.run * (runs[config.model, config.harness] > 1))))
        found[config] = f"{names[config.model]} ({details})" if details else names[config.model]
    return found


def free_text(attribute: pd.Series) -> set[str]:
    """The values that may be text of the prompts, such as a second copy of each. They are shown only as text is."""
    given = attribute.dropna().astype(str)
    values = set(given)
    return values if 2 * len(values) > len(given) else set(filter(reads_as_text, values))
