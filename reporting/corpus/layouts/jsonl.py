"""One JSON object on each line, as in NeMo's manifests and an audiofolder's metadata.jsonl."""

import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from reporting.corpus.columns import refuse_repeats
from reporting.corpus.entries import Problems, read_lines
from reporting.corpus.layouts.row import Row, Rows, flattened
from reporting.system.errors import BadInput

SUFFIXES = (".jsonl", ".json", ".ndjson", ".manifest")
_refuse_repeats = lru_cache(maxsize=256)(refuse_repeats)


def read(file: Path, problems: Problems) -> Rows:
    return (Row(origin, flattened(fields)) for origin, fields in objects(file, problems))


def objects(file: Path, problems: Problems) -> Iterator[tuple[str, dict[str, Any]]]:
    decoder = json.JSONDecoder(object_pairs_hook=_keyed)
    for number, line in enumerate(read_lines(file), 1):
        if not (text := line.strip()):
            continue
        if number == 1 and (text.startswith("[") or text == "{"):
            raise BadInput(f"{file} is one JSON document. A manifest has one JSON object on each line, with no commas.")
        try:
            if not text.startswith("{"):
                raise ValueError("it does not start with {")
            yield f"{file}, line {number}: ", decoder.decode(text)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            problems.add(f"{file}, line {number}: expected one JSON object on each line ({cause}).")


def _keyed(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _refuse_repeats(tuple([key for key, _ in pairs]))
    return dict(pairs)
