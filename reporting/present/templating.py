"""The Jinja environment of every page."""

import re
from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from reporting.present.escaping import printable
from reporting.present.first_screen import answers_of, further_causes
from reporting.present.palette import variant_colour
from reporting.present.wording import caveat, count, gist, split_first_sentence
from reporting.system.files import PACKAGE
from reporting.system.privacy import folder_label

TEMPLATES = PACKAGE / "present" / "templates"
_SCRIPT = Markup((TEMPLATES / "page.js").read_text(encoding="utf-8"))
# The only script that a page's security policy lets run.
_SCRIPT_HASH = Markup(b64encode(sha256(_SCRIPT.encode()).digest()).decode())


def render(template: str, **context: Any) -> str:
    return printable(_environment().get_template(template).render(**context))


def stylesheet() -> str:
    return "".join((TEMPLATES / name).read_text(encoding="utf-8") for name in ("style.css", "tables.css"))


def _with_lead(text: str) -> Markup:
    """The first sentence holds the answer, and the others its grounds."""
    lead, grounds = split_first_sentence(text)
    return Markup("<b>{}</b> {}").format(_with_code(lead), _with_code(grounds))


def _with_code(text: str) -> Markup:
    """Messages quote parameter names and commands in backticks."""
    return Markup("").join(
        Markup("<code>{}</code>").format(part) if position % 2 else part
        for position, part in enumerate(re.split(r"`([^`\n]+)`", text))
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(answers_of=answers_of, further_causes=further_causes)
    environment.globals.update(count=count, folder_label=folder_label, caveat=caveat, variant_colour=variant_colour)
    environment.globals.update(stylesheet=stylesheet, script=_SCRIPT, script_hash=_SCRIPT_HASH)
    environment.filters.update(gist=gist, with_code=_with_code, with_lead=_with_lead)
    return environment
