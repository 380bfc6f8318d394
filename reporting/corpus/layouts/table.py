"""Tables: CSV and TSV under a header, as Common Voice has, and FLEURS's and LJSpeech's without one."""

import csv
import re
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from reporting.corpus.columns import columns_of, refuse_repeats
from reporting.corpus.entries import Problems, Row, Rows
from reporting.corpus.languages import named_by
from reporting.corpus.lines import filled_lines, read_lines
from reporting.corpus.names import is_audio
from reporting.results.schema import SAMPLE_RATE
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


def is_fleurs(head: list[str]) -> bool:
    """Sentence number, file, raw and normalised text, letters, number of samples, gender."""
    cells = cells_of(head[0], "\t") if head else []
    return len(cells) >= 6 and is_audio(cells[1]) and cells[5].isdecimal()


def read_fleurs(file: Path, problems: Problems) -> Rows:
    """Its folder is named after its language."""
    folder = file.parent.name
    language = named_by(folder) if re.fullmatch(r"[a-z]{2}_([a-z]{2}|\d{3})", folder) else None
    for origin, line in filled_lines(file):
        cells = cells_of(line, "\t")
        if is_fleurs([line]):
            fields = {"path": cells[1], "raw_transcription": cells[2], "transcription": cells[3]}
            yield Row(origin, {**fields, "duration": int(cells[5]) / SAMPLE_RATE, "language": language})
        elif cells:
            problems.add(f"{origin}expected FLEURS's seven cells, with tabs between them.")


def is_ljspeech(head: list[str]) -> bool:
    if not head or find_header(head):
        return False
    cells = cells_of(head[0], _separator(head[0]))
    return len(cells) in (2, 3) and any(re.search(r"[^\W\d]", cell) for cell in cells[1:])


def read_ljspeech(file: Path, problems: Problems) -> Rows:
    head = list(islice(filter(str.strip, read_lines(file)), HEAD_LINES))
    separator = _separator(head[0])
    first_rows = [cells_of(line, separator) for line in head]
    second, third = (sum(len(cells[i]) for cells in first_rows if len(cells) > 2) for i in (1, 2))
    # Copies made for speech synthesis put a speaker in one of the two cells. It is by far the shorter.
    keys = ["path", "raw_text" if 2 * second >= third else "speaker"]
    keys.append("normalized_text" if 2 * third >= second else "speaker")
    for origin, line in filled_lines(file):
        if len(cells := cells_of(line, separator)) > len(keys):
            problems.add(f"{origin}more than three cells. Remove {separator!r} from the text.")
        elif cells:
            yield Row(origin, dict(zip(keys, cells, strict=False)))


def _separator(line: str) -> str:
    return "|" if "|" in line.partition("\t")[0] else "\t"
