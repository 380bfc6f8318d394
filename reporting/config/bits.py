"""Checks a variant's `bits`, and writes it in one form."""

from collections.abc import Mapping
from typing import Any

from reporting.backends.registry import backend_named
from reporting.config.choices import ALL_PARTS
from reporting.parakeet.quantization.widths import DECODING_PARTS, LAYER_PARTS, POSITIONS, WIDTHS, Selector
from reporting.system.schema import is_nothing, suggest

_EXAMPLE = "such as {joint: 8, 20-23: 8, 0.attention: float}"


def read_bits(value: Any) -> dict[str, str]:
    """From a mapping, or from `joint:8+20..23:8`, as a variant's name spells it."""
    if is_nothing(value):
        return {}
    if not isinstance(value, str | Mapping):
        raise ValueError(f"must be a mapping, {_EXAMPLE}.")
    pairs = [rule.partition(":")[::2] for rule in value.split("+")] if isinstance(value, str) else value.items()
    rules: dict[str, str] = {}
    for key, width in pairs:
        selector, width = str(_selector(str(key).strip().lower())), str(width).strip().lower()
        if width not in WIDTHS:
            raise ValueError(f"{selector} must have 4, 8 or float, not {width[:80]!r}.")
        if rules.setdefault(selector, width) != width:
            raise ValueError(f"sets {selector} twice.")
    return dict(sorted(rules.items()))


def _selector(text: str) -> Selector:
    selector = Selector.parse(text)
    if selector is None or selector.layers == range(0):
        raise ValueError(f"{text[:80]!r} names no part, layer or rising range of layers. Use keys {_EXAMPLE}.")
    valid = (*(LAYER_PARTS if selector.layers else ALL_PARTS), POSITIONS)
    if selector.part not in (None, *valid):
        whose = "a layer's parts" if selector.layers else "the parts"
        raise ValueError(f"{text[:80]!r}: {whose} are {', '.join(valid)}.{suggest(selector.part, valid)}")
    return selector


def require_kernels(bits: Mapping[str, str], backend: str, decoder_backend: str | None) -> None:
    for selector, width in bits.items():
        runs_on = backend_named((decoder_backend or backend) if selector in DECODING_PARTS else backend)
        if width != "float" and not any(precision.endswith(f"{width}w") for precision in runs_on.precisions):
            raise ValueError(f"bits gives {selector} {width} bits, and {runs_on.name} has no {width}-bit weights.")
