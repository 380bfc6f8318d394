"""JSON manifests, such as NeMo's and an audiofolder's metadata.jsonl."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from reporting.corpus.columns import refuse_repeats
from reporting.corpus.entries import Problems, Row, Rows, flattened
from reporting.corpus.lines import MAX_LINE_BYTES, filled_lines, read_lines
from reporting.system.errors import BadInput
from reporting.system.schema import NO_BREAK_SPACES

SUFFIXES = (".jsonl", ".json", ".ndjson", ".manifest")
_STRING_OR_SPACE = re.compile(rf'("(?:[^"\\]++|\\.)*+")|[{NO_BREAK_SPACES}]')
_refuse_repeats = lru_cache(maxsize=256)(refuse_repeats)


def read(file: Path, problems: Problems) -> Rows:
    return (Row(origin, flattened(fields)) for origin, fields in objects(file, problems))


def objects(file: Path, problems: Problems) -> Iterator[tuple[str, dict[str, Any]]]:
    """Objects on lines of their own, or in one array."""
    decoder = json.JSONDecoder(object_pairs_hook=_keyed)
    for position, (origin, line) in enumerate(filled_lines(file)):
        text = line.strip()
        if position == 0 and (text.startswith("[") or text == "{"):
            yield from _array(file, decoder, problems)
            return
        try:
            if not text.startswith("{"):
                raise ValueError("it does not start with {")
            yield origin, decoder.decode(_plainly_spaced(text))
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            problems.add(f"{origin}expected one JSON object on each line ({cause}).")


def _array(file: Path, decoder: json.JSONDecoder, problems: Problems) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        document = decoder.decode(_plainly_spaced("".join(read_lines(file, MAX_LINE_BYTES))))
    except BadInput as error:
        raise BadInput(f"{error} That is the limit for one JSON array: write one object on each line.") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{file} is neither one JSON array nor one JSON object on each line ({error}).") from error
    for number, item in enumerate(document if isinstance(document, list) else [document], 1):
        if isinstance(item, dict):
            yield f"{file}, item {number}: ", item
        else:
            problems.add(f'{file}, item {number}: expected an object, such as {{"path": "a.wav", "text": "Hello"}}.')


def _plainly_spaced(text: str) -> str:
    """Outside its strings, JSON has no no-break spaces."""
    if not any(space in text for space in NO_BREAK_SPACES):
        return text
    return _STRING_OR_SPACE.sub(lambda found: found[1] or " ", text)


def _keyed(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _refuse_repeats(tuple([key for key, _ in pairs]))
    return dict(pairs)
