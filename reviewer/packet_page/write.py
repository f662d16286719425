"""The page's one file: its markup, styles, scripts and data."""

import base64
import hashlib
from collections.abc import Iterable
from importlib.resources import files

import jinja2

from biosec_review.study.exchange.packets import Practice
from biosec_review.study.storage.database import Study

from .data import page_data

SCRIPTS = (
    "dom.js",
    "preferences.js",
    "passage.js",
    "journal.js",
    "labels.js",
    "file.js",
    "notes.js",
    "marks.js",
    "cases.js",
    "practice.js",
    "dialogs.js",
    "prose.js",
    "main.js",
)


def page_of(packet: Study, practice: Practice | None) -> str:
    """Its cases come from the blind packet alone, so they can show nothing that a packet does not."""
    css, scripts, data = _source("page.css"), list(map(_source, SCRIPTS)), page_data(packet, practice)
    policy = (
        f"default-src 'none'; script-src {_hashes(scripts)}; style-src {_hashes([css])}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "separators": (",", ":")}
    template = environment.from_string(_source("page.html"))
    return template.render(policy=policy, rater=data["heading"]["rater"], css=css, scripts=scripts, data=data) + "\n"


def _source(name: str) -> str:
    return (files("biosec_review.reviewer.packet_page") / name).read_text("utf-8")


def _hashes(sources: Iterable[str]) -> str:
    digests = (hashlib.sha256(source.encode()).digest() for source in sources)
    return " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
