"""Reads and writes results files."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from itertools import chain
from math import inf
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from reporting.results.limits import Accuracy, Gate
from reporting.results.schema import SCHEMA_VERSION, Results
from reporting.system.errors import BadInput
from reporting.system.files import write_text

_RESULTS = TypeAdapter(Results)


def load_results(path: Path) -> Results:
    """`path` is a results file, or a run folder that holds results.json."""
    file = path / "results.json" if path.is_dir() else path
    try:
        stored = from_json(file.read_bytes())
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}. Name a run folder that holds results.json.") from error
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
    try:
        results = _RESULTS.validate_python(stored)
        for section, limits in (("accuracy", Accuracy), ("gate", Gate)):
            limits.model_validate(results.params.get(section, {}))
    except ValidationError as error:
        first = error.errors()[0]
        place = (*(("params", section) if error.title in ("Accuracy", "Gate") else ()), *first["loc"])
        raise BadInput(f"{file} is damaged at {'.'.join(map(str, place))}: {first['msg']}") from error
    refuse_impossible(results, file)
    return results


def refuse_impossible(results: Results, source: Path) -> None:
    for place, problem in chain(_impossible_numbers(results), _contradictions(results)):
        raise BadInput(f"{source} is damaged at {place}: {problem}.")


def save_results(results: Results, file: Path) -> None:
    write_text(file, _RESULTS.dump_json(results, indent=1).decode() + "\n")


def json_schema() -> dict[str, Any]:
    return _RESULTS.json_schema()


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
