"""LJSpeech's `id|text|normalised text` with no header, and its kin with two cells or tabs, such as MLS."""

import re
from itertools import islice
from pathlib import Path

from reporting.corpus.entries import Problems, Row, Rows
from reporting.corpus.layouts.table import HEAD_LINES, find_header, unquote
from reporting.corpus.lines import read_lines


def matches(head: list[str]) -> bool:
    if not head or find_header(head):
        return False
    cells = _cells(head[0], _separator(head))
    return len(cells) in (2, 3) and any(re.search(r"[^\W\d]", cell) for cell in cells[1:])


def read(file: Path, problems: Problems) -> Rows:
    head = list(islice(filter(str.strip, read_lines(file)), HEAD_LINES))
    separator = _separator(head)
    first_rows = [_cells(line, separator) for line in head]
    second, third = (sum(len(cells[i]) for cells in first_rows if len(cells) > 2) for i in (1, 2))
    # Copies made for speech synthesis put a speaker in one of the two cells. It is by far the shorter.
    keys = ["path", "raw_text" if 2 * second >= third else "speaker"]
    keys.append("normalized_text" if 2 * third >= second else "speaker")
    for number, line in enumerate(read_lines(file), 1):
        origin, cells = f"{file}, line {number}: ", _cells(line, separator)
        if len(cells) > len(keys):
            problems.add(f"{origin}more than three cells. Remove {separator!r} from the text.")
        elif cells:
            yield Row(origin, dict(zip(keys, cells, strict=False)))


def _separator(head: list[str]) -> str:
    return "|" if "|" in head[0].partition("\t")[0] else "\t"


def _cells(line: str, separator: str) -> list[str]:
    cells = [unquote(cell) for cell in line.split(separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells
