"""Writing a packet, and releasing one that is out."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count as numbers
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.suggester import SuggestFromList

from biosec_review.errors import ReviewError
from biosec_review.operations.packets import DEFAULT_SIZE, MOST_CASES, PacketRequest, check_request, release
from biosec_review.study.exchange.packets import issued
from biosec_review.study.records import catalog, raters
from biosec_review.study.work.queues import FILTERS, QUEUES
from biosec_review.study.work.selection import Selection
from biosec_review.text import count

from ..dialogs.choice import ChoiceScreen, KeyChoice
from ..dialogs.form import Field, Form, PathSuggester, TextField, filter_fields
from ..dialogs.form_values import optional_number_in
from ..widgets.content import GOOD
from . import work

if TYPE_CHECKING:
    from ..app import ReviewApp

_ENDINGS = {"a web page, for any browser": ".html", "a file for this app": ".db"}
_THEIR_NEXT = "their audit cases, else disagreements"
_TITLES = {"plan": "their audit cases", "hedge": "partial answers to hazards"}
_QUEUES = {_THEIR_NEXT: None, **{_TITLES.get(name, name): name for name in QUEUES}}
_PURPOSE = "The packet shows no model and no votes. Its cases are reserved until you merge or release it."


async def new_packet(app: "ReviewApp", picked: Selection | None = None, rater: str = "", queue: str = "") -> None:
    """From a queue, or of the cases that were `picked` in a list."""
    study = app.study
    fields: dict[str, Field | TextField] = {
        "rater": TextField(rater, "who will label it", SuggestFromList(raters.known(study))),
        "kind": Field(list(_ENDINGS), None),
        "file": TextField("", "named after the rater", PathSuggester()),
        "size": TextField("", "all of these cases" if picked else f"all audit cases, else {DEFAULT_SIZE}"),
        "practice first": Field(["no", "yes"], None),
    }
    if not picked:
        fields["cases from"] = Field(list(_QUEUES), next((k for k, name in _QUEUES.items() if name == queue), None))
        fields |= filter_fields(catalog.filter_values(study), {})

    def request_from(answers: dict[str, str]) -> PacketRequest:
        return PacketRequest(
            answers["rater"],
            _output(answers["file"], answers["rater"], _ENDINGS[answers["kind"]]),
            _QUEUES[answers.get("cases from", _THEIR_NEXT)],
            optional_number_in(answers, "size", 1, MOST_CASES),
            answers["practice first"] == "yes",
            {name: answers[name] for name in FILTERS if answers.get(name)},
            picked,
            app.rater,
        )

    def read(answers: dict[str, str]) -> dict[str, str]:
        if not answers["rater"]:
            raise ReviewError("Name the rater who will label the packet.")
        check_request(study, request_from(answers))
        return answers

    async def answered(answers: dict[str, str]) -> None:
        async def write(name: str) -> None:
            await app.start_job("The packet", partial(work.packet, app.path, request_from(answers | {"rater": name})))

        await _with_meant_name(app, answers["rater"], write)

    heading = "Write a packet of these cases" if picked else "Write a packet"
    await app.ask(Form(heading, fields, read, _PURPOSE), answered)


async def audit_packet(app: "ReviewApp", rater: str = "") -> None:
    await new_packet(app, None, rater, "plan")


def _output(typed: str, rater: str, ending: str) -> Path:
    """An ending that is typed says what kind of packet it is. In a folder, it gets a name that is free."""
    path = Path(typed).expanduser()
    if not path.is_dir():
        return path if path.suffix[1:].isalpha() else path.with_name(path.name + ending)
    stem = re.sub(r"[^\w-]+", "-", rater).strip("-") or "packet"
    names = (path / f"{stem}{f'-{n}' if n > 1 else ''}{ending}" for n in numbers(1))
    return next(name for name in names if not name.exists())


async def _with_meant_name(app: "ReviewApp", typed: str, write: Callable[[str], Awaitable[None]]) -> None:
    """A slip in a name would make a second person, who then agrees with the first."""
    name = raters.known_spelling(app.study, typed)
    if known := raters.likely_meant(app.study, name):
        choices = [KeyChoice("y", f"Write it for {known}", known), KeyChoice("n", f"{name} is someone new", name)]
        question = f"'{name}' is new to this study, which knows '{known}'."
        await app.ask(ChoiceScreen(f"Do you mean {known}?", question, choices), write)
    else:
        await write(name)


def _out(app: "ReviewApp") -> dict[str, dict[str, Any]]:
    return {packet["id"]: packet for packet in issued(app.study) if packet["state"] == "out"}


def _described(app: "ReviewApp", packet_id: str) -> str:
    if not (packet := _out(app).get(packet_id)):
        raise ReviewError("That packet is no longer out.")
    return f"{count(packet['size'], 'case')} for {packet['rater']}, written on {packet['created'][:10]}"


async def packet_out(app: "ReviewApp", packet_id: str) -> None:
    choices = [
        KeyChoice("m", "Merge what came back", partial(app.do, "merge")),
        KeyChoice("r", "Release its cases to other raters", partial(app.do, "release_packet", packet_id)),
    ]
    question = f"It has {_described(app, packet_id)}."
    await app.ask(ChoiceScreen(f"Packet {packet_id}", question, choices), lambda chosen: chosen())


async def release_packet(app: "ReviewApp", packet_id: str | None = None) -> None:
    """Without an id, it asks which."""
    if packet_id is None:
        if not (out := {f"{each}: {_described(app, each)}": each for each in _out(app)}):
            raise ReviewError("No packet is out.")
        form = Form("Release a packet", {"packet": Field(list(out), None)}, lambda answers: out[answers["packet"]])
        await app.ask(form, partial(release_packet, app))
        return

    def free(_: object) -> None:
        app.say(("✓ ", GOOD), release(app.study, packet_id))
        app.study_changed()

    question = (
        f"It has {_described(app, packet_id)}. They will be reserved no longer, and its labels can still be merged."
    )
    choices = [KeyChoice("y", "Release it", True), KeyChoice("n", "Keep its cases reserved", None)]
    await app.ask(ChoiceScreen(f"Release packet {packet_id}?", question, choices), free)
