"""Keeps users' text as text in each format. HTML is escaped by the templates."""

import html
import re

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Markup, and whatever starts one of GitHub's links, mentions and emoji. An underscore inside a word is no markup.
_MARKDOWN = re.compile(r"(?<![^\W_])_|_(?![^\W_])|[\\`*\[\]|~$#@]|:(?=//|[\w+-]+:)|(?<=www)\.")


def printable(text: str) -> str:
    """Without the characters that XML forbids."""
    return _UNPRINTABLE.sub("\ufffd", _TERMINAL_COLOUR.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def markdown(text: str) -> str:
    """For use after the start of a line."""
    return _escaped(one_line(text))


def markdown_with_code(text: str) -> str:
    """For the tool's own sentences, whose backticks stay. An address becomes code, so that it can be copied."""
    parts = re.split(r"(`[^`]+`|https?://[\w./%#=?-]*[\w/])", one_line(text))
    return "".join(f"`{part.strip('`')}`" if index % 2 else _escaped(part) for index, part in enumerate(parts))


def _escaped(line: str) -> str:
    return html.escape(_MARKDOWN.sub(r"\\\g<0>", line), quote=False)


def spreadsheet(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    text = one_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
