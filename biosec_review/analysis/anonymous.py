"""An analysis in which raters have numbers for names. It is done to the data, so that no format can miss a name."""

from copy import copy
from dataclasses import replace

import pandas as pd

from biosec_review.analysis.results import Analysis


def without_rater_names(analysis: Analysis) -> Analysis:
    """The same figures and the same hash. Nothing may have been computed from `analysis` yet."""
    frames, audit = analysis.frames, analysis.audit
    tables = {name: table for name, table in vars(frames).items() if name.endswith("labels")}
    names = {name for table in tables.values() for name in table["rater"].cat.categories}
    names.update(frames.excluded, (record.rater for record in analysis.records))
    if audit:
        names.update(audit.raters["rater"], *(plan["raters"] for plan in audit.plans))
    aliases = _aliases(names)

    hidden = copy(analysis)
    hidden.data_hash = analysis.data_hash
    hidden.anonymous = True
    hidden.records = [replace(record, rater=aliases[record.rater], anonymous=True) for record in analysis.records]
    hidden.frames = replace(
        frames,
        excluded=tuple(aliases[name] for name in frames.excluded),
        **{name: _renamed(table, aliases) for name, table in tables.items()},
    )
    if audit:
        hidden.audit = replace(
            audit,
            plans=[{**plan, "raters": [aliases[name] for name in plan["raters"]]} for plan in audit.plans],
            raters=audit.raters.assign(rater=audit.raters["rater"].map(aliases)),
        )
    return hidden


def _aliases(names: set[str]) -> dict[str, str]:
    """They sort as the names do, so that every sum and resample runs in the same order."""
    digits = len(str(len(names)))
    return {name: f"Rater {number:0{digits}}" for number, name in enumerate(sorted(names), 1)}


def _renamed(labels: pd.DataFrame, aliases: dict[str, str]) -> pd.DataFrame:
    return labels.assign(rater=labels["rater"].cat.rename_categories(aliases))
