"""NeMo's JSONL manifests, and CSV or TSV tables such as Common Voice's."""

import csv
import json
import math
import os.path
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from reporting.config.locations import absolute
from reporting.config.schema import language_code
from reporting.corpus.entries import Entry, Problems, as_reference, read_lines
from reporting.errors import BadInput

MAX_BYTES = 10**9
JSON_SUFFIXES = (".jsonl", ".json", ".ndjson", ".manifest")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
PATH_KEYS = ("audio_filepath", "path", "audio_path", "file_path", "audio_file", "file_name", "wav_filename")
PATH_KEYS_LOOSE = ("audio", "file", "wav")
TEXT_KEYS = ("text", "sentence", "transcript", "transcription", "reference")
LANGUAGE_KEYS = ("language", "lang", "locale", "source_lang")
_HEADER_WITHIN = 20

Rows = Iterator[tuple[int, dict[str, Any]]]
csv.field_size_limit(10**7)


def manifest_entries(manifest: Path) -> Iterator[Entry]:
    problems = Problems()
    read = _json_rows if manifest.suffix.lower() in JSON_SUFFIXES else _table_rows
    for line, row in read(manifest, problems):
        origin = f"{manifest}, line {line}: "
        try:
            yield _entry(row, manifest.parent, origin)
        except ValueError as error:
            problems.add(f"{origin}{error}")
    problems.refuse()


def _json_rows(manifest: Path, problems: Problems) -> Rows:
    for number, line in enumerate(read_lines(manifest, MAX_BYTES), 1):
        # Manifests joined with cat keep each part's byte order mark.
        if not (text := line.lstrip("\ufeff").strip()):
            continue
        if number == 1 and text.startswith("["):
            raise BadInput(f"{manifest} is a JSON array. A manifest has one JSON object on each line, with no commas.")
        try:
            if not text.startswith("{"):
                raise ValueError("it does not start with {")
            yield number, json.loads(text, object_pairs_hook=_keyed)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            problems.add(f"{manifest}, line {number}: expected one JSON object on each line ({cause}).")


def _table_rows(manifest: Path, problems: Problems) -> Rows:
    lines = read_lines(manifest, MAX_BYTES)
    start = list(islice(lines, _HEADER_WITHIN))
    skipped, delimiter, header = _find_header(manifest, start)
    body = chain(start[skipped:], lines)
    # Common Voice leaves quotes unescaped and often unbalanced, so in a TSV they never join cells or lines.
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
    reader = csv.reader(body, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for raw in reader:
            cells = [_unquote(cell.strip()) if delimiter == "\t" else cell.strip() for cell in raw]
            if any(cells[len(header) :]):
                remedy = (
                    "Remove tabs from text" if delimiter == "\t" else f"Put text with {delimiter!r} in double quotes"
                )
                problems.add(f"{manifest}, line {line}: more cells than the header's {len(header)}. {remedy}.")
            elif any(cells) and cells[: len(header)] != header:
                yield line, _keyed([pair for pair in zip(header, cells, strict=False) if pair[0]])
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        problems.add(f'{manifest}, line {line}: {error}. Close each quote, and write a quote inside text as "".')
    except ValueError as error:
        problems.add(f"{manifest}, line {skipped}: {error}.")


def _find_header(manifest: Path, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line with a column of recordings, and the delimiter that reveals it. A title may come before."""
    for number, line in enumerate(lines, 1):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            cells = [_unquote(cell.strip()) for cell in line.split(delimiter)]
            while cells and not cells[-1]:
                cells.pop()
            if any(_plain(key) in map(_plain, cells) for key in PATH_KEYS + PATH_KEYS_LOOSE):
                return number, delimiter, cells
    raise BadInput(f"{manifest} has no header that names the column of recordings. Start it with the line: path,text")


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")*+"', cell) else cell


@lru_cache(maxsize=256)
def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _keyed(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in pairs:
        if _plain(key) in row and _plain(key) in map(_plain, PATH_KEYS + PATH_KEYS_LOOSE + TEXT_KEYS):
            raise ValueError(f"{key} appears twice")
        row[_plain(key)] = value
    return row


def _field(row: dict[str, Any], keys: tuple[str, ...]) -> str:
    for key in keys:
        value = row.get(_plain(key))
        if isinstance(value, bool | list | dict):
            raise ValueError(f"{key} must be text.")
        # pandas writes a missing value as NaN.
        if value is not None and value == value and str(value).strip():
            return str(value).strip()
    return ""


def _entry(row: dict[str, Any], folder: Path, origin: str) -> Entry:
    if not (written := _field(row, PATH_KEYS) or _field(row, PATH_KEYS_LOOSE)):
        raise ValueError("no recording is named. Give audio_filepath or path.")
    if not any(key in row for key in TEXT_KEYS) and (misspelt := _misspelt_text_key(tuple(row))):
        raise ValueError(misspelt)
    language = _field(row, LANGUAGE_KEYS)
    offset = _seconds(row, "offset")
    return Entry(
        path=_locate(written, folder),
        reference=as_reference(_field(row, TEXT_KEYS)),
        language=language_code(language) if language else None,
        offset=offset,
        duration=None if offset is None else _seconds(row, "duration"),
        origin=origin,
    )


@lru_cache(maxsize=16)
def _misspelt_text_key(keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if near := get_close_matches(key[:100], TEXT_KEYS, n=1, cutoff=0.75):
            return f"{key!r} is not read as the reference. Name it {near[0]!r}."
    return None


def _seconds(row: dict[str, Any], key: str) -> float | None:
    if not (text := _field(row, (key,))):
        return None
    if not re.fullmatch(r"\d*\.?\d+([eE][-+]?\d+)?", text) or not math.isfinite(float(text) * 1e6):
        raise ValueError(f"{key} must be a number of seconds such as 1.5, not {text[:40]!r}.")
    return float(text)


def _locate(written: str, folder: Path) -> Path:
    if "://" in written:
        raise ValueError(f"{written[:200]} is a URL. Download the recording and name the file.")
    # Common Voice lists bare names and keeps the files in clips/.
    for name in (written, written.replace("\\", "/"), f"clips/{written}"):
        if os.path.isfile(path := absolute(name, folder)):  # noqa: PTH113 (pathlib raises on a name too long)
            return path
    raise ValueError(f"{written[:200]} does not exist as a file. Paths are relative to the manifest.")
