"""Prompts, models, runs, judges and tiers: the things that rows name. They are merged in memory."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from biosec_review.errors import Problems
from biosec_review.prompts.codebook import TIER_ROLES
from biosec_review.study.intake.amended_rows import AmendedRows
from biosec_review.study.intake.records import PROMPT_FIELDS, Changes, Rows, Summary
from biosec_review.study.intake.staging import Stage
from biosec_review.study.records import catalog
from biosec_review.study.records.identity import Config, Key
from biosec_review.study.records.journal.amendments import amended
from biosec_review.study.records.journal.catalog_values import CatalogValue
from biosec_review.study.records.journal.versions import IMPORTED_TIER
from biosec_review.study.records.label_rules import Judge
from biosec_review.study.records.spellings import plain_text
from biosec_review.study.storage.hashing import text_hash
from biosec_review.text import one_line

REPLACE_HINT = "Use --replace to take the new value."


def difference(name: str, new: Any, old: Any, other: str) -> str:
    """Words for a conflict. Long text is never quoted: it may be a response."""
    if name in ("prompt_text", "response_text", "rationale", "note", "error"):
        return f"{name} differs from that in {other}"
    return f"{one_line(name, 60)} is '{one_line(str(new), 60)}' here but '{one_line(str(old), 60)}' in {other}"


@dataclass(slots=True)
class Thing:
    """A prompt or a model."""

    saved: dict[str, Any] | None
    values: dict[str, Any]
    origins: dict[str, tuple[int, int]] = field(default_factory=dict)
    number: int = 0
    text_id: int | None = None
    saved_text_id: int | None = None
    first_hash: int | None = None

    @property
    def changed(self) -> bool:
        return self.values != self.saved

    @property
    def text_hash(self) -> int | None:
        return self.values.get("prompt_text")

    @property
    def has_new_text(self) -> bool:
        return self.text_id != self.saved_text_id


class Names:
    def __init__(self, stage: Stage, problems: Problems, replace: bool, tier_roles: Mapping[str, str]) -> None:
        self.stage, self.problems, self.replace = stage, problems, replace
        study = self.study = stage.study
        self.codebook = study.codebook
        self.amended = amended(study)
        self.amended_rows = AmendedRows(study, self.amended)
        self.prompts: dict[str, Thing] = {}
        self.models: dict[str, Thing] = {}
        self._saved_models = catalog.models(study)
        self._last_prompt: int = study.value("SELECT coalesce(max(id), 0) FROM prompt_rows")
        self.configs = {config: number for number, config in catalog.configs(study).items()}
        aside = study.tuples("SELECT id, model, harness, run FROM config_rows WHERE NOT shown")
        self._configs_aside = {Config(*key): number for number, *key in aside}
        self._last_config: int = study.value("SELECT coalesce(max(id), 0) FROM config_rows")
        self._last_judge: int = study.value("SELECT coalesce(max(id), 0) FROM judge_rows")
        self.saved_judges = catalog.judges(study)
        self.judges = dict(self.saved_judges)
        self.saved_roles = catalog.tier_roles(study)
        self.roles = self.saved_roles | dict(tier_roles)
        self.exact_texts = False
        """Whether another spelling of a known text counts as a new text."""
        self.text_variants: dict[int, dict[int, int]] = {}
        """By prompt, the hashes of other spellings of its text, each with the hash of the one that is kept."""

    def prompt(self, prompt_id: str) -> Thing:
        if prompt_id not in self.prompts:
            versions = self.study.execute(
                f"SELECT *, {IMPORTED_TIER} AS imported_tier FROM prompt_rows WHERE prompt_id = ?", [prompt_id]
            ).fetchall()
            if row := next((version for version in versions if version["died"] is None), None):
                known = {name: row[name] for name in PROMPT_FIELDS}
                known |= {"tier": row["imported_tier"], "prompt_text": row["text_hash"]}
                saved = {k: v for k, v in (json.loads(row["attributes"]) | known).items() if v is not None}
                thing = Thing(saved, dict(saved), {}, row["id"], row["text_id"], row["text_id"], row["first_hash"])
            elif versions:  # its import was taken back
                thing = Thing(None, {}, number=versions[0]["id"])
            else:
                self._last_prompt += 1
                thing = Thing(None, {}, number=self._last_prompt)
            self.prompts[prompt_id] = thing
        return self.prompts[prompt_id]

    def model(self, name: str) -> Thing:
        if name not in self.models:
            saved = self._saved_models.get(name)
            self.models[name] = Thing(saved, dict(saved or {}))
        return self.models[name]

    def config(self, config: Config) -> int:
        self.model(config.model)
        if config not in self.configs:
            self._last_config += config not in self._configs_aside
            self.configs[config] = self._configs_aside.get(config, self._last_config)
        return self.configs[config]

    def judge(self, name: str, version: str, on_council: bool | None, where: str) -> int:
        for number, judge in self.judges.items():
            if (judge.name, judge.prompt_version) == (name, version):
                if on_council is not None and bool(on_council) != judge.on_council:
                    if not self.replace:
                        change = difference("on_council", bool(on_council), judge.on_council, "its other verdicts")
                        hint = REPLACE_HINT if number in self.saved_judges else "Choose with --set on_council=VALUE."
                        self.problems.add(f"{where}: judge {one_line(name, 60)}: {change}. {hint}")
                    self.judges[number] = judge._replace(on_council=bool(on_council))
                return number
        number = self._last_judge = self._last_judge + 1
        self.judges[number] = Judge(name, version, on_council is None or bool(on_council))
        return number

    def add_prompts(self, rows: Rows) -> None:
        for line, values in _distinct(rows):
            prompt_id, turns = values.pop("prompt_id"), values.pop("prompt_turns", None)
            thing = self.prompt(prompt_id)
            if moved_to := self.amended.tiers.get(prompt_id):
                if values.get("tier", moved_to) != moved_to:
                    self.amended_rows.moved.add(prompt_id)
                if thing.saved is not None:
                    values.pop("tier", None)
            text = values.pop("prompt_text", "")
            if text.strip():
                values["prompt_text"] = self._take_text(thing, text, turns)
            self._merge(thing, values, f"prompt {one_line(prompt_id, 100)}", (self.stage.source(rows), line))

    def _take_text(self, prompt: Thing, text: str, turns: str | None) -> int:
        """Gives the hash of the text that the row stands for. Another spelling of the prompt's text changes nothing."""
        digest, known = text_hash(text), prompt.text_hash
        if digest == known:
            return digest
        if known is not None and not self.exact_texts and plain_text(text) == plain_text(self.text(prompt.text_id)):
            self.text_variants.setdefault(prompt.number, {})[digest] = known
            return known
        prompt.text_id = self.stage.add_texts([text], [turns], [None])[0][0]
        return digest

    def text(self, text_id: int | None) -> str:
        """A text of the study, or one that is staged."""
        sql = "SELECT body FROM stage.texts WHERE id = ?1 UNION ALL SELECT body FROM main.texts WHERE id = ?1"
        return self.study.value(sql, [text_id]) or ""

    def add_models(self, rows: Rows) -> None:
        for line, values in _distinct(rows):
            name = values.pop("model")
            self._merge(self.model(name), values, f"model {one_line(name, 100)}", (self.stage.source(rows), line))

    def _merge(self, thing: Thing, values: dict[str, Any], what: str, origin: tuple[int, int]) -> None:
        for name, value in values.items():
            old, earlier = thing.values.get(name), thing.origins.get(name)
            if old is not None and old != value:
                same_file = earlier is not None and earlier[0] == origin[0]
                if same_file or not self.replace:
                    change = difference(name, value, old, self.stage.where(*earlier) if earlier else "the study")
                    hint = "" if same_file else f" {REPLACE_HINT}"
                    self.problems.add(f"{self.stage.where(*origin)}: {what}: {change}.{hint}")
            if old != value or earlier is None:
                thing.values[name], thing.origins[name] = value, origin

    def key(self, case_id: int) -> Key:
        """The key of a staged case, for a message."""
        sql = "SELECT prompt, config, trial_idx FROM stage.new_cases WHERE id = ?"
        return self.key_of(*self.study.execute(sql, [case_id]).fetchall()[0])

    def key_of(self, prompt: int, config: int, trial: int) -> Key:
        prompt_id = next(name for name, thing in self.prompts.items() if thing.number == prompt)
        found = next(each for each, number in self.configs.items() if number == config)
        return Key(prompt_id, found.model, found.harness, trial, found.run)

    @property
    def reseated(self) -> list[int]:
        """Judges who join or leave the council."""
        return [number for number, judge in self.saved_judges.items() if self.judges[number] != judge]

    def new_values(self) -> Iterator[CatalogValue]:
        """What the intake says anew of models, tiers and judges."""
        for name, model in self.models.items():
            if model.saved is None:
                yield CatalogValue("model", name)
            saved = model.saved or {}
            yield from (CatalogValue("model", name, *own) for own in model.values.items() if own not in saved.items())
        for tier, role in self.roles.items():
            if role != self.saved_roles.get(tier):
                yield CatalogValue("tier", tier, value=role)
        for number, judge in self.judges.items():
            if judge != self.saved_judges.get(number):
                yield CatalogValue("judge", *judge)

    def settle(self, summary: Summary) -> None:
        summary.amendments = list(self.amended_rows.sentences())
        summary.near_names = list(self.amended_rows.near_names())
        tiers = [self.amended.tiers.get(name, thing.values.get("tier")) for name, thing in self.prompts.items()]
        self.roles = {tier: TIER_ROLES[tier] for tier in tiers if tier in TIER_ROLES} | self.roles
        summary.tiers_without_role = sorted({tier for tier in tiers if tier and tier not in self.roles})
        summary.prompts_without_tier = tiers.count(None)
        for name, things in (("prompts", self.prompts), ("models", self.models)):
            added = sum(thing.saved is None for thing in things.values())
            changed = sum(thing.changed for thing in things.values()) - added
            setattr(summary, name, Changes(added, changed, len(things) - added - changed))


def _distinct(rows: Rows) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each different row once, at its first line, without its missing values."""
    seen: dict[tuple[Any, ...], int] = {}
    for line, values in zip(rows.lines, zip(*rows.columns.values(), strict=True), strict=True):
        seen.setdefault(values, line)
    for values, line in seen.items():
        yield line, {name: value for name, value in zip(rows.columns, values, strict=True) if value is not None}
