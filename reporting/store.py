"""Reads and writes results files."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from reporting.errors import BadInput
from reporting.files import write_text
from reporting.results import SCHEMA_VERSION, Results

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
        return _RESULTS.validate_python(stored)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"{file} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def save_results(results: Results, file: Path) -> None:
    write_text(file, _RESULTS.dump_json(results, indent=1).decode() + "\n")


def json_schema() -> dict[str, Any]:
    return _RESULTS.json_schema()
