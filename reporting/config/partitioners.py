"""The partitioners' options. ExecuTorch ignores a name that it does not know, so the set is closed here."""

from collections.abc import Mapping
from typing import Any, get_origin

from pydantic import ValidationError

from reporting.backends.registry import backend_named, built_in, load_part
from reporting.config.problems import explain_errors
from reporting.system.schema import Schema, members, refusal, suggest


def schema_of(name: str) -> type[Schema]:
    backend = backend_named(name)
    option = backend.options.get("partitioner")
    return load_part(backend, option.schema) if option and option.schema else Schema


def takes_a_list(key: str) -> bool:
    """Whether a list is the value of this key, or this option of a partitioner, and so no sweep."""
    fields = (schema_of(backend.name).model_fields.get(key) for backend in built_in())
    in_partitioner = any(field and get_origin(members(field.annotation)[0]) is tuple for field in fields)
    return key in ("quantize", "keep_float") or in_partitioner


def partitioner_keys(backend: str) -> list[str]:
    return list(schema_of(backend).model_fields)


def validate_options(backend: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as JSON values in a fixed order."""
    valid = partitioner_keys(backend)
    if unknown := [key for key in options if key not in valid]:
        raise refusal(
            ((key,), f"is no option of the {backend} partitioner.{suggest(key, valid)} It has {', '.join(valid)}.")
            for key in unknown
        )
    try:
        return schema_of(backend).model_validate(options).model_dump(mode="json", exclude_none=True)
    except ValidationError as error:
        raise refusal(explain_errors(error, schema_of(backend))) from error
