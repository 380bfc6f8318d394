"""FLEURS: a TSV with no header for each split, in a folder that is named after its language."""

import re
from pathlib import Path

from reporting.corpus.entries import Problems, Row, Rows
from reporting.corpus.languages import named_by
from reporting.corpus.layouts.table import unquote
from reporting.corpus.lines import read_lines
from reporting.corpus.names import is_audio
from reporting.results.schema import SAMPLE_RATE


def matches(head: list[str]) -> bool:
    return bool(head) and _is_row(_cells(head[0]))


def read(file: Path, problems: Problems) -> Rows:
    folder = file.parent.name
    language = named_by(folder) if re.fullmatch(r"[a-z]{2}_([a-z]{2}|\d{3})", folder) else None
    for number, line in enumerate(read_lines(file), 1):
        origin, cells = f"{file}, line {number}: ", _cells(line)
        if _is_row(cells):
            seconds = int(cells[5]) / SAMPLE_RATE
            fields = {"path": cells[1], "raw_transcription": cells[2], "transcription": cells[3]}
            yield Row(origin, {**fields, "duration": seconds, "language": language})
        elif any(cells):
            problems.add(f"{origin}expected FLEURS's seven cells, with tabs between them.")


def _cells(line: str) -> list[str]:
    return [unquote(cell) for cell in line.split("\t")]


def _is_row(cells: list[str]) -> bool:
    """Sentence number, file, raw and normalised text, letters, number of samples, gender."""
    return len(cells) >= 6 and is_audio(cells[1]) and cells[5].isdecimal()
