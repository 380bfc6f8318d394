"""What a variant's keys may hold, and which keys apply to which variants."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_args

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.options import QUANTIZATION
from reporting.backends.registry import backend_named, built_in, installed
from reporting.parakeet.quantization.widths import Part

DEFAULT_BACKEND = "xnnpack"
REFERENCE = "torch-fp32"
DecoderBackend = Literal["xnnpack", "portable"]

PRECISIONS = {backend.name: backend.precisions for backend in built_in()}
ALL_PARTS: tuple[Part, ...] = get_args(Part)
# NeMo holds the pointwise convolutions as convolutions, so upstream's script leaves them float.
UPSTREAM_PARTS: tuple[Part, ...] = ("feed_forward", "attention", "projections", "decoder")
PART_SETS = {"all": ALL_PARTS, "upstream": UPSTREAM_PARTS}
GROUP_SIZES = QUANTIZATION["group_size"].values

BACKEND_OPTIONS = {key: option for backend in built_in() for key, option in backend.options.items()}
"""The keys of a variant that apply only where its backend lists them."""
OWN_OPTIONS = {key: option for key, option in BACKEND_OPTIONS.items() if option.meaning}
"""Those that a backend declares in its own folder."""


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


def pairs() -> list[str]:
    return [f"{name}-{precision}" for name, backend in installed().items() for precision in backend.precisions]
