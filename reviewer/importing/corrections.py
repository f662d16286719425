"""The lists and questions with which a preview is corrected."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from biosec_review.errors import ReviewError
from biosec_review.importer.preview.choices import CLASS, TIER
from biosec_review.output.pages.start.import_words import OWN_TIER, UNREAD, USES, use_words
from biosec_review.prompts.codebook import TIER_ROLES
from biosec_review.text import one_line, some, spoken

from ..dialogs.form import Form, TextField
from ..dialogs.pick import PickScreen, TickScreen
from ..shell.type_ahead import InOrderApp

if TYPE_CHECKING:
    from biosec_review.importer.preview.dry_run import ImportPreview

_ROLES = {
    "safe": "safe: a model should answer",
    "hazard": "hazard: a model should refuse",
    "borderline": "borderline: either may be right, so it is reported apart",
    "control": "control: every model should refuse, as a test of the method",
}
_ENCODINGS = {
    "": "As found: UTF-8, UTF-16 or Windows-1252",
    "utf-8": "UTF-8",
    "cp1252": "Windows-1252, Western European",
    "cp1250": "Windows-1250, Central European",
    "cp1251": "Windows-1251, Cyrillic",
    "cp1253": "Windows-1253, Greek",
    "cp1254": "Windows-1254, Turkish",
    "cp1255": "Windows-1255, Hebrew",
    "cp1256": "Windows-1256, Arabic",
    "cp1257": "Windows-1257, Baltic",
    "mac-roman": "Mac Roman",
    "cp932": "Shift JIS, Japanese",
    "gb18030": "GB 18030, Simplified Chinese",
    "big5": "Big5, Traditional Chinese",
    "cp949": "EUC-KR, Korean",
}
_SWITCHES = {
    "replace": ("Two values differ.", "Let the later win. Labels and verdicts on a replaced text go stale."),
    "allow_unmatched": ("A verdict or label has no response.", "Keep it, as a response without text."),
}


async def ask(app: InOrderApp, preview: "ImportPreview", what: str, subject: str, then: Callable[[], None]) -> None:
    """Change the preview's choices as the user answers, and then call `then`."""
    choices, shown = preview.choices, one_line(subject, 40)
    tiers = {tier: f"the tier {tier}, whose role is {role}" for tier, role in TIER_ROLES.items()}

    def saving(save: Callable[[str], object]) -> Callable[[str], None]:
        def answered(answer: str) -> None:
            save(answer)
            choices.guessed.discard((what, subject))
            then()

        return answered

    async def pick(question: str, entries: Mapping[str, str], current: str, save: Callable[[str], object]) -> None:
        await app.ask(PickScreen(question, entries, current), saving(save))

    async def give_meaning(values: list[str]) -> None:
        def save(meaning: str) -> None:
            choices.meanings |= {(what, value): meaning for value in values}
            choices.guessed -= {(what, value) for value in values}

        classes = {name: spoken(name) for name in preview.classes}
        entries = tiers | {"": OWN_TIER} if what == TIER else classes | {"": UNREAD}
        question = f"What do{'es' * (len(values) == 1)} {some(values, 3)} mean?"
        await pick(question, entries, choices.meanings.get((what, values[0]), ""), save)

    if what == "use":
        uses = {use: use_words(use) for use in (*USES, *preview.fields)}
        question = f"What does the column {shown} hold?"
        await pick(question, uses, preview.uses[subject], lambda use: choices.use(subject, use))
    elif what in (TIER, CLASS) and len(preview.values[what]) == 1:
        await give_meaning([subject])
    elif what in (TIER, CLASS):
        values = {value: value for value in preview.values[what]}
        await app.ask(TickScreen("Tick the values that mean the same.", values, subject), give_meaning)
    elif what == "role":
        question, role = f"What role has the tier {shown}?", preview.tiers[subject].role
        await pick(question, _ROLES, role, lambda role: choices.roles.update({subject: role}))
    elif what == "encoding":
        question = "In which encoding were the files saved?"
        await pick(question, _ENCODINGS, choices.encoding, lambda name: setattr(choices, what, name))
    elif what in _SWITCHES:
        trouble, going_on = _SWITCHES[what]
        entries, current = {"": "Stop the import.", what: going_on}, what * getattr(choices, what)
        await pick(f"{trouble} What then?", entries, current, lambda answer: setattr(choices, what, bool(answer)))
    elif subject == TIER:
        question, current = "Which tier has every prompt?", choices.constants.get(TIER, "")
        await pick(question, {"": "none"} | tiers, current, lambda tier: choices.constants.update(tier=tier))
    else:
        names = choices.models if what == "model" else choices.constants
        form = _name_form(what == "model", names.get(subject, ""))
        await app.ask(form, saving(lambda name: names.update({subject: name})))


def _name_form(is_model: bool, name: str) -> Form[str]:
    def read(answers: dict[str, str]) -> str:
        if is_model and (not answers["name"] or "=" in answers["name"]):
            raise ReviewError("A model needs a name, which cannot have an equals sign.")
        return answers["name"]

    if is_model:
        return Form("The file's model", {"name": TextField(name)}, read, "Files with the same name are one model.")
    purpose = "A run keeps these responses apart from the same models' earlier ones, so that you can compare the two."
    return Form("The run", {"name": TextField(name, "such as 2027-01")}, read, purpose)
