"""A table under a header: a spreadsheet's CSV, an audiofolder's metadata.csv, Common Voice's or VoxPopuli's TSV."""

import csv
import re
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from reporting.corpus.columns import columns_of, refuse_repeats
from reporting.corpus.entries import Problems, Row, Rows
from reporting.corpus.lines import read_lines
from reporting.system.errors import BadInput
from reporting.system.schema import NO_BREAK_SPACES

SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".psv")
HEAD_LINES = 20
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')

csv.field_size_limit(10**7)


def read(file: Path, problems: Problems) -> Rows:
    lines = read_lines(file)
    start = list(islice(lines, HEAD_LINES))
    if not any(map(str.strip, start)) and not any(map(str.strip, lines)):
        return
    if not (found := find_header(start)):
        raise BadInput(
            f"{file} has no header that names the column of recordings. In its first line, call that column `path` "
            "and the references `text`, with the same separator as the rows have."
        )
    skipped, delimiter, header = found
    # The reader skips only plain spaces before a quoted cell.
    padding = re.compile(rf'(^|{re.escape(delimiter)})[ {NO_BREAK_SPACES}]+(?=")')
    body = (line if line.isascii() else padding.sub(r"\1 ", line) for line in chain(start[skipped:], lines))
    # Common Voice leaves quotes unescaped and often unbalanced, so in a TSV they never join cells or lines.
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
    reader = csv.reader(body, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        refuse_repeats(header)
        for raw in reader:
            cells = [_unquote(cell) if delimiter == "\t" else cell.strip() for cell in raw]
            if any(cells[len(header) :]):
                remedy = (
                    "Remove tabs from text" if delimiter == "\t" else f"Put text with {delimiter!r} in double quotes"
                )
                problems.add(f"{file}, line {line}: more cells than the header's {len(header)}. {remedy}.")
            elif any(cells) and cells[: len(header)] != header:
                yield Row(f"{file}, line {line}: ", dict(zip_longest(header, cells[: len(header)])))
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        problems.add(f'{file}, line {line}: {error}. Close each quote, and write a quote inside text as "".')
    except ValueError as error:
        problems.add(f"{file}, line {skipped}: {error}.")


def find_header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """The first line with a column of recordings, and the delimiter that reveals it. A title may come before."""
    for number, line in enumerate(lines, 1):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            cells = cells_of(line, delimiter)
            # A sentence in a row of another table may have the word "path" between two commas.
            if not any("|" in cell or "\t" in cell for cell in cells):
                columns = columns_of(tuple(cells))
                if columns.paths or (columns.ids and len(cells) > 1):
                    return number, delimiter, cells
    return None


def cells_of(line: str, delimiter: str) -> list[str]:
    """Without the empty ones that a spreadsheet leaves at the end."""
    cells = [_unquote(cell) for cell in line.split(delimiter)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _unquote(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if cell.startswith('"') and _QUOTED.fullmatch(cell) else cell
