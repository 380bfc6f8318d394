"""What a variant's keys may hold, and which keys apply to which variants."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator

from reporting.backends.contract.backend import Backend
from reporting.backends.registry import backend_named, built_in, installed
from reporting.parakeet.quantization.widths import Part
from reporting.system.environments.releases import OLDEST, is_wheel, numbers_of

DEFAULT_BACKEND = "xnnpack"
REFERENCE = "torch-fp32"
DecoderBackend = Literal["xnnpack", "portable"]

PRECISIONS = {backend.name: backend.precisions for backend in built_in()}
ALL_PARTS: tuple[Part, ...] = get_args(Part)
# NeMo holds the pointwise convolutions as convolutions, so upstream's script leaves them float.
UPSTREAM_PARTS: tuple[Part, ...] = ("feed_forward", "attention", "projections", "decoder")
PART_SETS = {"all": ALL_PARTS, "upstream": UPSTREAM_PARTS}

BACKEND_OPTIONS = {key: option for backend in built_in() for key, option in backend.options.items()}
"""The keys of a variant that apply only where its backend lists them."""
OWN_OPTIONS = {key: option for key, option in BACKEND_OPTIONS.items() if option.meaning}
"""Those that a backend declares in its own folder."""


def _release_or_wheel(text: str) -> str:
    if is_wheel(text):
        return text
    if not re.fullmatch(r"\d+\.\d+\.\d+((a|b|rc|\.post|\.dev)\d+)?", text):
        raise ValueError(f"must be a release with three numbers, such as 1.6.0, or a .whl file, not {text[:80]!r}.")
    if numbers_of(text) < numbers_of(OLDEST):
        raise ValueError(f"{text} is too old: {OLDEST} is the oldest release that exports this model.")
    return text


ExecuTorch = Annotated[str, AfterValidator(_release_or_wheel)]


def applies(key: str, variant: Mapping[str, Any]) -> bool:
    option = backend_named(variant["backend"]).options.get(key)
    return option is not None and all(condition.holds(variant) for condition in option.only)


def scope_of(key: str, backends: Iterable[Backend]) -> str:
    """Where a key applies, in words."""
    by_condition: dict[str, list[str]] = {}
    for backend in (each for each in backends if key in each.options):
        words = " and ".join(condition.words for condition in backend.options[key].only)
        by_condition.setdefault(words, []).append(backend.name)
    scopes = []
    for words, (*others, last) in by_condition.items():
        names = f"{', '.join(others)} and {last}" if others else last
        scopes.append(f"{names}, {words}" if words else names)
    return "; ".join(scopes)


def supported_names() -> list[str]:
    return [f"{name}-{precision}" for name, backend in installed().items() for precision in backend.precisions]
