"""Turns validation errors into sentences that say what is allowed."""

import reprlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from reporting.config.functions import Function
from reporting.system.schema import Key, members, suggest

_KINDS: dict[Any, str] = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
    Function: "FILE.py:FUNCTION, or the function",
    str | tuple[str, ...]: "text, or a list",
}
_SHORT = reprlib.Repr()
_SHORT.maxstring, _SHORT.maxlevel = 80, 2


def explain_errors(error: ValidationError, schema: type[BaseModel]) -> Iterator[tuple[Key, str]]:
    for detail in error.errors(include_url=False):
        key, given = detail["loc"], detail["input"]
        section, field = _locate(schema, key)
        if detail["type"] in ("refused", "value_error"):
            yield key, detail["msg"].removeprefix("Value error, ")
        elif detail["type"] == "extra_forbidden":
            yield key, unknown_key(key[-1], section)
        elif detail["type"] == "model_type":
            yield key, f"must be a mapping of keys to values, not {_SHORT.repr(given)}."
        elif field is None:
            yield key, f"{detail['msg'].replace('Input should', 'must')}, not {_SHORT.repr(given)}."
        else:
            hint = suggest(given, choices(field.annotation))
            if members(field.annotation)[0] is str and isinstance(given, dict | list):
                hint = " Put text that starts with a bracket in quotes."
            yield key, f"must be {allowed(field)}, not {_SHORT.repr(given)}.{hint}"


def unknown_key(key: object, section: type[BaseModel]) -> str:
    valid = list(section.model_fields)
    for parent, field in section.model_fields.items():
        inner = section_of(field)
        if inner and inner is not Function and key in inner.model_fields:
            place = "an entry of variants" if parent == "variants" else parent
            return f"is not a key here: it belongs in {place}.{suggest(key, valid)}"
    extras = ["extends"] if "variants" in valid else []
    return f"is an unknown key.{suggest(key, valid + extras) or ' The keys are ' + ', '.join(valid) + '.'}"


def section_of(field: FieldInfo) -> type[BaseModel] | None:
    kinds = (field.annotation, *get_args(field.annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for argument in get_args(annotation) for choice in choices(argument)]


def allowed(field: FieldInfo) -> str:
    """What a key accepts, such as `a whole number from 1 to 100`."""
    kind = members(field.annotation)[0]
    if get_origin(kind) is Literal:
        return "one of " + ", ".join(get_args(kind))
    if get_origin(kind) is tuple:
        return "a list" + (f" from {', '.join(choices(kind))}" if choices(kind) else "")
    bounds = {
        name: getattr(rule, name) for rule in field.metadata for name in ("ge", "gt", "le") if hasattr(rule, name)
    }
    words = {"ge": "from" if "le" in bounds else "of at least", "gt": "above", "le": "up to"}
    limits = "".join(f" {word} {bounds[name]:,}" for name, word in words.items() if name in bounds)
    return _KINDS.get(get_args(kind)[0] if hasattr(kind, "__metadata__") else kind, "a mapping") + limits


def _locate(schema: type[BaseModel], key: Key) -> tuple[type[BaseModel], FieldInfo | None]:
    """The section that holds a key, and the key's field where it has one."""
    for step in key[:-1]:
        if isinstance(step, str) and step in schema.model_fields:
            schema = section_of(schema.model_fields[step]) or schema
    return schema, schema.model_fields.get(key[-1]) if key and isinstance(key[-1], str) else None
