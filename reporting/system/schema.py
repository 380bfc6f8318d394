"""The base of every parameter section: it reads values as people type them, guided by each key's type."""

import re
from collections.abc import Iterable
from decimal import Decimal
from difflib import get_close_matches
from pathlib import PurePath
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic_core import InitErrorDetails, PydanticCustomError

MAX_TEXT = 4096
NOTHING = ("", "~", "null", "none")
# As text pasted from a web page or a chat holds them.
NO_BREAK_SPACES = "\xa0\u2007\u202f"
Key = tuple[str | int, ...]
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def suggest(word: object, valid: Iterable[str]) -> str:
    """` Did you mean ...?`, or nothing when no valid name is near."""
    nearest = get_close_matches(str(word)[:100].lower(), list(valid), n=1, cutoff=0.55)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


def refusal(problems: Iterable[tuple[Key, str]]) -> ValidationError:
    """Raised in a validator, it reports several problems at once, each under its own key."""
    details = [
        InitErrorDetails(type=PydanticCustomError("refused", "{message}", {"message": message}), loc=key, input=None)
        for key, message in problems
    ]
    return ValidationError.from_exception_data("parameters", details)


def is_nothing(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.strip().lower() in NOTHING)


def as_list(value: Any) -> list[Any]:
    """A list from a list, from one value, or from comma-separated text."""
    if is_nothing(value):
        return []
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return list(value) if isinstance(value, list | tuple | range | set) else [value]


def members(annotation: Any) -> tuple[Any, ...]:
    """The types that a key accepts: `X | None` gives both."""
    return get_args(annotation) if type(None) in get_args(annotation) else (annotation,)


def language_code(text: str) -> str:
    """`en` from `EN`, `en-US` or `en_us`. A name such as `English` would silently select the wrong normaliser."""
    if not (tag := re.fullmatch(r"([a-z]{2,3})([-_][a-z0-9]+)*", text.lower())):
        raise ValueError(f"{text[:40]!r} is not a language code such as en or de.")
    return tag[1]


def printable_text(value: str) -> str:
    text = value.strip()
    if len(text) > MAX_TEXT:
        raise ValueError(f"is longer than the limit of {MAX_TEXT} characters.")
    if found := _UNPRINTABLE.search(text):
        raise ValueError(f"holds the unprintable character {found[0]!a}.")
    return text


def _from_percent(value: Any) -> Any:
    percent = re.fullmatch(r"\s*(\d*\.?\d+)\s*%\s*", value) if isinstance(value, str) else None
    return float(Decimal(percent[1]) / 100) if percent else value


Fraction = Annotated[float, BeforeValidator(_from_percent)]


class Schema(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        accepted = members(cls.model_fields[str(info.field_name)].annotation)
        kind = accepted[0]
        if isinstance(value, PurePath):
            value = str(value)
        if isinstance(value, str):
            value = printable_text(value)
        if is_nothing(value):
            if type(None) in accepted:
                return None
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                return {}
            if not value and get_origin(kind) not in (tuple, dict) and info.field_name != "name":
                raise ValueError("has no value. Give one, or remove the key for its default.")
        if isinstance(value, bool) and kind is not bool:
            raise ValueError(f"cannot be {value}.")
        if get_origin(kind) is Literal and isinstance(value, str):
            return value.lower()
        if get_origin(kind) is tuple:
            return as_list(value)
        return value
