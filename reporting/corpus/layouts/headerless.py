"""Tables without a header: FLEURS's, and LJSpeech's `id|text|normalised text` with its kin, such as MLS."""

import re
from itertools import islice
from pathlib import Path

from reporting.corpus.entries import Problems, Row, Rows
from reporting.corpus.languages import named_by
from reporting.corpus.layouts.table import HEAD_LINES, cells_of, find_header
from reporting.corpus.lines import filled_lines, read_lines
from reporting.corpus.names import is_audio
from reporting.results.schema import SAMPLE_RATE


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
