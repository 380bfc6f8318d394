"""The outputs of users' own notebooks, as HTML that can neither run nor fetch anything."""

import csv
import io

from markdown_it import MarkdownIt
from markupsafe import Markup

from reporting.present.escaping import printable
from reporting.present.tables import Table, table

ROWS_SHOWN = 200
HEADING_OFFSET = 2


def markdown_html(source: str) -> Markup:
    parser = MarkdownIt("js-default").disable("image")
    tokens = parser.parse(printable(source))
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(6, int(token.tag[1]) + HEADING_OFFSET)}"
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def csv_table(source: str) -> Table:
    header, *rows = list(csv.reader(io.StringIO(printable(source)))) or [[]]
    caption = f"The first {ROWS_SHOWN} of {len(rows):,} rows." if len(rows) > ROWS_SHOWN else ""
    return table("", header, rows[:ROWS_SHOWN], caption)
