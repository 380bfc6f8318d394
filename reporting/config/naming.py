"""A variant's name from its options, and its options from a name."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from reporting.config.choices import (
    ALL_PARTS,
    DEFAULT_BACKEND,
    OWN_OPTIONS,
    UPSTREAM_PARTS,
    supported_names,
    takes_a_list,
)
from reporting.parakeet.names import short_name
from reporting.system.environments.releases import is_wheel
from reporting.system.schema import suggest

if TYPE_CHECKING:
    from reporting.config.variant import Variant

_OWN_WORDS = {
    option.word.format(value): (key, value) for key, option in OWN_OPTIONS.items() for value in option.values[1:]
}
_FLAGS: dict[str, tuple[str, Any]] = {
    "upstream": ("quantize", UPSTREAM_PARTS),
    "plain": ("graph", "plain"),
    "calibrated": ("calibrated", True),
    "nostamp": ("stamp", False),
    **_OWN_WORDS,
}
_DECODER = re.compile("-decoder-", re.IGNORECASE)
_PREFIXES = {"g": "group_size", "emb": "embedding", "keep": "keep_float", "et": "executorch"} | {
    option.word.removesuffix("{}"): key for key, option in OWN_OPTIONS.items() if type(option.values[0]) is int
}
_OWN_FILES = {"program": "program", "export_python": "exporter", "runtime": "runtime"}
_FUNCTIONS = ("edit", "rounding")
_EXAMPLES = ("g128", "emb4w", "keep0+23", "450mb", f"decoder-{DEFAULT_BACKEND}", "et1.6.0", *_FLAGS)


def name_of(variant: "Variant") -> str:
    """`base`, `optional` and `experiment` change nothing that is measured, and so are no part of it."""
    parts = variant.quantize
    own = {word: value for word, (key, value) in _OWN_WORDS.items() if getattr(variant, key) == value}
    suffixes = [
        # A backend's switch, such as forcefp16, qualifies the precision, and so follows it.
        *(word for word, value in own.items() if value is True),
        variant.group_size != 32 and f"g{variant.group_size}",
        parts != ALL_PARTS and ("upstream" if parts == UPSTREAM_PARTS else f"quantize={_spell(parts)}"),
        variant.embedding != "float" and f"emb{variant.embedding}",
        variant.keep_float and f"keep{_spell(variant.keep_float)}",
        variant.bits and f"bits={_spell([f'{key}:{width}' for key, width in variant.bits.items()])}",
        variant.calibrated and "calibrated",
        variant.budget_mb and f"{variant.budget_mb:g}mb",
        variant.edit and f"edit={variant.edit.name}",
        variant.rounding and f"rounding={variant.rounding.name}",
        variant.decoder_backend and f"decoder-{variant.decoder_backend}",
        variant.graph == "plain" and "plain",
        *(word for word, value in own.items() if value is not True),
        not variant.stamp and "nostamp",
        *(f"{key}={_spell(value)}" for key, value in variant.partitioner.items()),
        variant.executorch and release_word(variant.executorch),
        *(word for key, word in _OWN_FILES.items() if getattr(variant, key) is not None),
        variant.model and short_name(variant.model),
    ]
    return "-".join([variant.backend, variant.precision, *(str(suffix) for suffix in suffixes if suffix)])


def release_word(executorch: str) -> str:
    """Paths stay out of names."""
    return "wheel" if is_wheel(executorch) else f"et{executorch}"


def parse_name(name: str) -> dict[str, Any]:
    """The options that a name spells, still as text. The schema validates them."""
    words = _words(name)
    if len(words) < 2:
        valid = supported_names()
        raise ValueError(f"{name[:80]!r} is not BACKEND-PRECISION.{suggest(name, valid)} Use {', '.join(valid)}.")
    options: dict[str, Any] = {"backend": words[0], "precision": words[1]}
    partitioner: dict[str, Any] = {}
    for word in words[2:]:
        key, value = _parse_suffix(word)
        target = options if "=" not in word or key in ("quantize", "bits", "decoder_backend") else partitioner
        if key in target:
            raise ValueError(f"{name[:80]!r} sets {key} twice.")
        target[key] = value.split("+") if takes_a_list(key) and isinstance(value, str) else value
    return options | ({"partitioner": partitioner} if partitioner else {})


def with_named_options(entry: Any) -> Any:
    """Expands a name, or a mapping such as `{name: NAME, optional: true}` that has only its name to go by."""
    if isinstance(entry, str):
        return parse_name(entry)
    if not isinstance(entry, Mapping) or {"backend", "precision"} <= entry.keys():
        return entry
    words = str(entry.get("name")).lower().split("-")
    if "-".join(words[:2]) not in supported_names():
        return entry
    # A word that is no option is the user's own label, such as `head`. Every other word counts, wherever it stands.
    spelt = [word for word in _words(entry["name"])[2:] if _is_option(word)]
    return parse_name("-".join([*words[:2], *spelt])) | dict(entry)


def _words(name: str) -> list[str]:
    return [word.strip() for word in re.sub(_DECODER, "-decoder_backend=", name).split("-")]


def _is_option(word: str) -> bool:
    try:
        return bool(_parse_suffix(word))
    except ValueError:
        return False


def _parse_suffix(word: str) -> tuple[str, Any]:
    key, equals, value = word.partition("=")
    key = key.lower()
    if equals and key in _FUNCTIONS:
        raise ValueError(f"-{key} stands for a function of your own, which needs a mapping: {{{key}: FILE.py:NAME}}.")
    if equals:
        return key, value
    if key in _FLAGS:
        return _FLAGS[key]
    if match := re.fullmatch(rf"({'|'.join(_PREFIXES)})(\d.*)", key):
        return _PREFIXES[match[1]], match[2]
    if match := re.fullmatch(r"(\d[\d.]*)mb", key):
        return "budget_mb", match[1]
    if key in (*_OWN_FILES.values(), "wheel"):
        raise ValueError(f"-{key} stands for a file of your own, which needs a mapping that names it.")
    raise ValueError(f"{word[:80]!r} is no option.{suggest(word, _EXAMPLES)} Options look like {', '.join(_EXAMPLES)}.")


def _spell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "+".join(map(str, value))
    return str(value).lower()
