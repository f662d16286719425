"""Which configurations two selections name, and which of them are set against each other."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.study.records.identity import Config
from biosec_review.text import some

FIELDS = Config._fields
SIDES = ("before", "after")
Selector = Mapping[str, Collection[str]]
"""The values that some fields may have."""


class Match(NamedTuple):
    before: Config
    after: Config


class Pairing(NamedTuple):
    matches: list[Match]
    only_before: list[Config]
    only_after: list[Config]


def config_name(config: Config) -> str:
    details = [f"{field} {value}" for field, value in config._asdict().items() if value and field != "model"]
    return f"{config.model} ({', '.join(details)})" if details else config.model


def selector_name(selector: Selector) -> str:
    return ", ".join(f"{field}={value}" for field, values in selector.items() for value in values)


def pair_up(configs: Sequence[Config], before: Selector, after: Selector) -> Pairing:
    """Partners are alike in every field but those to which each side gives one value."""
    old, new = _select(configs, before, "before"), _select(configs, after, "after")
    if both := [config for config in old if config in new]:
        raise ReviewError(
            f"--before and --after both select {config_names(both)}. Give each its own model, harness or run. "
            f"{_choices(configs, FIELDS)}"
        )
    alike = [field for field in FIELDS if not len(before.get(field, ())) == len(after.get(field, ())) == 1]

    def key(config: Config) -> tuple[str, ...]:
        return tuple(getattr(config, field) for field in alike)

    partners = {key(config): config for config in new}
    matches = [Match(config, partners[key(config)]) for config in old if key(config) in partners]
    if not matches and "model" not in alike and len(old) == len(new) == 1:
        matches = [Match(old[0], new[0])]  # two versions of a model, each asked in its own run
    if not matches:
        raise ReviewError(
            f"nothing to compare: --before selects {config_names(old)}, --after selects {config_names(new)}, and no "
            f"two of them have the same {' and '.join(alike)}. To pair others, name what differs on both sides."
        )
    paired = {config for match in matches for config in match}
    return Pairing(matches, *([config for config in side if config not in paired] for side in (old, new)))


def _select(configs: Sequence[Config], selector: Selector, side: str) -> list[Config]:
    found = list(configs)
    for field, values in selector.items():
        known = {getattr(config, field) for config in found}
        if absent := [value for value in values if value not in known]:
            among = "" if len(found) == len(configs) else f" with all of {selector_name(selector)}"
            raise ReviewError(f"--{side} {field}={absent[0]} selects no responses{among}. {_choices(found, [field])}")
        found = [config for config in found if getattr(config, field) in values]
    return found


def _choices(configs: Sequence[Config], fields: Iterable[str]) -> str:
    choices = dict.fromkeys(f"{field}={getattr(config, field)}" for field in fields for config in configs)
    return f"Choose from: {', '.join(choices)}."


def config_names(configs: Sequence[Config], most: int | None = 8) -> str:
    return some(list(map(config_name, configs)), most)
