"""The Jinja environment of every page."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from reporting.analysis.verdict import DEVICE_KINDS
from reporting.analysis.wording import count
from reporting.paths import PACKAGE
from reporting.present.escaping import printable
from reporting.present.palette import colour_of

TEMPLATES = PACKAGE / "present" / "templates"


def render(template: str, **context: Any) -> str:
    return printable(_environment().get_template(template).render(**context))


def stylesheet() -> str:
    return (TEMPLATES / "style.css").read_text(encoding="utf-8")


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
    environment.globals.update(count=count, colour_of=colour_of, device_kinds=DEVICE_KINDS, stylesheet=stylesheet)
    environment.filters["with_code"] = _with_code
    return environment
