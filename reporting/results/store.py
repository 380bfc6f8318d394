"""Reads and writes results files.

A results file holds no secret and no path of the machine that wrote it. A hidden file beside it, which uploads leave
out, keeps the real paths for that machine's own use.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from itertools import chain
from math import inf
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json

from reporting.results.migrations import migrate
from reporting.results.parameters import Settings
from reporting.results.schema import SCHEMA_VERSION, Results
from reporting.system.errors import BadInput
from reporting.system.files import read_stored, write_text
from reporting.system.privacy import Cleaner, lookalikes

RECORDINGS = ".recordings"
"""Beside report.html: the user's own clips, which it plays and does not embed."""
_RESULTS = TypeAdapter(Results)
# What was said or measured, and the names that tie it together, stay letter for letter.
_VERBATIM = {
    *("title", "id", "clip", "timed_clips", "non_finite_clips", "reference", "backend", "precision"),
    *("timings", "transcripts", "words", "steps", "changes", "divergence", "operators"),
}
# Commands act on these, so the hidden file has them exactly as they were.
_SETTINGS = {"params", "options", "model", "path"}


def load_results(path: Path, *, local: bool = False) -> Results:
    """`path` is a results file, or a run folder that holds results.json.

    The results are fit to publish, unless `local` asks for this machine's real paths in them.
    """
    file = path / "results.json" if path.is_dir() else path
    try:
        stored = from_json(read_stored(file))
    except FileNotFoundError as error:
        raise BadInput(f"{file}: {error.strerror}. Name a run folder that holds results.json.") from error
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise BadInput(f"{file} is not valid JSON: {error}") from error
    version = stored.get("schema_version") if isinstance(stored, dict) else None
    if not isinstance(version, int) or version < 1:
        raise BadInput(f"{file} is not a results file: it has no valid schema_version.")
    if version > SCHEMA_VERSION:
        raise BadInput(
            f"{file} has schema_version {version}, newer than the {SCHEMA_VERSION} that this release reads. "
            "Upgrade parakeet-report."
        )
    migrate(stored)
    if local:
        _restore(stored, file)
    else:
        _clean(stored)
    return validated(stored, file)


def validated(stored: dict[str, Any], source: Path) -> Results:
    """Refuses what no run could have measured."""
    try:
        results = _RESULTS.validate_python(stored)
        Settings.model_validate(results.params)
    except ValidationError as error:
        first = error.errors()[0]
        place = ("params", *first["loc"]) if error.title == Settings.__name__ else first["loc"]
        raise BadInput(f"{source} is damaged at {'.'.join(map(str, place))}: {first['msg']}") from error
    for where, problem in chain(_impossible_numbers(results), _contradictions(results)):
        raise BadInput(f"{source} is damaged at {where}: {problem}.")
    return results


def save_results(results: Results, file: Path) -> None:
    stored = _RESULTS.dump_python(results)
    if originals := _clean(stored):
        write_text(local_paths_file(file), json.dumps(originals))
    else:
        local_paths_file(file).unlink(missing_ok=True)
    write_text(file, to_json(stored, indent=1, inf_nan_mode="null").decode() + "\n")


def shareable(results: Results) -> Results:
    """A copy with no secret and no path of this machine, for anything that others may read."""
    stored = _RESULTS.dump_python(results)
    _clean(stored)
    return _RESULTS.validate_python(stored)


def local_paths_file(file: Path) -> Path:
    return file.with_name(f".{file.name}.local")


def json_schema() -> dict[str, Any]:
    return _RESULTS.json_schema()


def _texts(holder: Any, place: tuple[str | int, ...] = ()) -> Iterator[tuple[Any, Any, tuple[str | int, ...]]]:
    """Each text that may name a path or a secret: its list or mapping, its key there, and its whole place."""
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        is_image, is_clip_id = key == "content" and holder.get("kind") == "png", key == "source" and "clips" in place
        if key in _VERBATIM or is_image or is_clip_id:
            continue
        if isinstance(value, str):
            yield holder, key, (*place, key)
        elif isinstance(value, dict | list):
            yield from _texts(value, (*place, key))


def _clean(stored: dict[str, Any]) -> dict[str, tuple[str, str]]:
    """Cleans in place. Returns each changed text and its original, by place."""
    texts, keep = list(_texts(stored)), [str(stored.get("title"))]
    for holder, key, _ in texts:
        if key == "name" and "backend" in holder:
            keep.append(holder[key])
        elif key == "source" or (key == "content" and holder.get("kind") == "markdown"):
            keep += lookalikes(holder[key])
    cleaner, originals = Cleaner(keep), {}
    for holder, key, place in texts:
        if (cleaned := cleaner(text := holder[key])) != text:
            holder[key] = cleaned
            originals[str(place)] = cleaned, text if _SETTINGS.intersection(place) else cleaner(text, keep_paths=True)
    return originals


def _restore(stored: dict[str, Any], file: Path) -> None:
    originals = {}
    with suppress(OSError, ValueError, TypeError, AttributeError):
        pairs = json.loads(read_stored(local_paths_file(file)))
        originals = {(place, cleaned): text for place, (cleaned, text) in pairs.items()}
    for holder, key, place in _texts(stored):
        text = originals.get((str(place), holder[key]), holder[key])
        holder[key] = os.path.expanduser(text) if text.startswith("~/") else text  # noqa: PTH111


def _impossible_numbers(record: Any) -> Iterator[tuple[str, str]]:
    """Every number that a run measures is a count, a size, a time or a rate."""
    for key, value in enumerate(record) if isinstance(record, list) else getattr(record, "__dict__", record).items():
        if value is None or isinstance(value, str):
            continue
        if isinstance(value, (int, float)):
            if not 0 <= value < inf:
                yield str(key), f"{value} cannot have been measured"
        elif key not in ("params", "options") and (isinstance(value, list | dict) or is_dataclass(value)):
            yield from ((f"{key}.{place}", problem) for place, problem in _impossible_numbers(value))


def _contradictions(results: Results) -> Iterator[tuple[str, str]]:
    for index, clip in enumerate(results.clips):
        if not clip.samples:
            yield f"clips.{index}.samples", "a clip cannot be empty"
    for index, variant in enumerate(results.variants):
        if variant.size_bytes == 0:
            yield f"variants.{index}.size_bytes", "a program cannot be empty"
        for position, timing in enumerate(variant.timings):
            if not timing.total_s:
                yield f"variants.{index}.timings.{position}", "an inference cannot take no time"
