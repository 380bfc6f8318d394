"""Dataclasses back from JSON, for the side of a bundle that has no pydantic."""

from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")
_hints = cache(get_type_hints)


def from_dict(kind: type[T], stored: Any) -> T:
    """The inverse of `dataclasses.asdict`. A key that is no longer a field is left out."""
    return cast(T, _from_dict(kind, stored))


def _from_dict(kind: Any, stored: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if stored is None:
        return None
    if origin is UnionType:
        return _from_dict(arguments[0], stored)
    if origin is list:
        return [_from_dict(arguments[0], item) for item in stored]
    if origin is dict:
        return {key: _from_dict(arguments[1], item) for key, item in stored.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: _from_dict(hint, stored[name]) for name, hint in _hints(kind).items() if name in stored})
    return stored
