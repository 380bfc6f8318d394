"""The partitioners' options. ExecuTorch ignores a name that it does not know, so the set is closed here."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from reporting.backends.registry import backend_named
from reporting.config.problems import explain
from reporting.system.schema import Schema, refusal, suggest


def schema_of(name: str) -> type[Schema]:
    backend = backend_named(name)
    return backend.load(backend.partitioner) if backend.partitioner else Schema


def options_of(backend: str) -> list[str]:
    return list(schema_of(backend).model_fields)


def validate_options(backend: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as JSON values in a fixed order."""
    valid = options_of(backend)
    if unknown := [key for key in options if key not in valid]:
        raise refusal(
            ((key,), f"is no option of the {backend} partitioner.{suggest(key, valid)} It has {', '.join(valid)}.")
            for key in unknown
        )
    try:
        return schema_of(backend).model_validate(options).model_dump(mode="json", exclude_none=True)
    except ValidationError as error:
        raise refusal(explain(error, schema_of(backend))) from error
