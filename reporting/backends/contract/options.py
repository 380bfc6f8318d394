"""How a backend says which keys of a variant it takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from reporting.results.schema import Device


class Restriction(NamedTuple):
    """A test of a variant's keys as they were written, which always include its precision."""

    words: str
    holds: Callable[[Mapping[str, Any]], bool]


@dataclass(frozen=True, kw_only=True)
class Option:
    """One key. With a `meaning` it is the backend's own, and else one that `config.variant` declares for several."""

    only: tuple[Restriction, ...] = ()
    values: tuple[Any, ...] = ()
    """What it may hold. For a backend's own key, the first is the default."""
    meaning: str = ""
    word: str = ""
    """Its word in a variant's name, where {} stands for the value."""
    is_api: bool = False
    """Its value takes the place of the backend's `api`."""
    by_device: Callable[[Device | None], Any] | None = None
    """What the default stands for, given the device that will measure the variant. A bundle has none yet."""
    schema: str | None = None
    """For a key that holds a mapping, the pydantic schema as "module:Class"."""


QUANTIZED = Restriction("in a quantized precision", lambda keys: keys["precision"] not in ("fp32", "fp16"))
FOUR_BIT = Restriction("in a 4-bit precision", lambda keys: keys["precision"].endswith("4w"))
EXPORTED_HERE = Restriction("without a ready program", lambda keys: not keys.get("program"))

GRAPH = {"embedding": Option(), "graph": Option(), "edit": Option(only=(EXPORTED_HERE,))}
QUANTIZATION = {
    "group_size": Option(only=(FOUR_BIT,), values=(32, 64, 128, 256)),
    "quantize": Option(only=(QUANTIZED,)),
    "keep_float": Option(only=(QUANTIZED,)),
    "bits": Option(only=(QUANTIZED, EXPORTED_HERE)),
}
# For backends that store symmetric integers with a scale for each group.
OWN_ROUNDING = {
    "calibrated": Option(only=(FOUR_BIT, EXPORTED_HERE)),
    "rounding": Option(only=(QUANTIZED, EXPORTED_HERE)),
}
# For backends that can mix 4-bit and 8-bit weights, and give a whole row one scale.
MIXED_WIDTHS = {
    "group_size": Option(only=(FOUR_BIT,), values=(32, 64, 128, 256, 0)),
    "budget_mb": Option(only=(Restriction("in 8da4w", lambda keys: keys["precision"] == "8da4w"), EXPORTED_HERE)),
}
