"""What a variant's keys may hold, and which keys apply to which variants."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from reporting.backends.contract import backend as base
from reporting.backends.registry import backend_named, built_in, installed

DEFAULT_BACKEND = "xnnpack"
REFERENCE = "torch-fp32"
# Another package can add backends and precisions, so both are open sets of names.
Backend = Precision = str
DecoderBackend = Literal["xnnpack", "portable"]
TorchDevice = Literal["cpu", "cuda"]
Part = Literal["feed_forward", "attention", "convolution", "projections", "decoder", "joint"]

PRECISIONS = {backend.name: backend.precisions for backend in built_in()}
ALL_PARTS: tuple[Part, ...] = ("feed_forward", "attention", "convolution", "projections", "decoder", "joint")
# NeMo holds the pointwise convolutions as convolutions, so upstream's script leaves them float.
UPSTREAM_PARTS: tuple[Part, ...] = ("feed_forward", "attention", "projections", "decoder")
PART_SETS = {"all": ALL_PARTS, "upstream": UPSTREAM_PARTS}
GROUP_SIZES = base.Backend.group_sizes
SPLITS = (1, 2, 4)
LIST_OPTIONS = frozenset({"quantize", "keep_float", "texture_limits", "operator_blocklist"})

BACKEND_OPTIONS = (
    *("force_fp16", "group_size", "quantize", "keep_float", "embedding", "decoder_backend", "graph", "split"),
    *("stamp", "partitioner", "torch_device", "program", "export_python", "executorch", "runtime"),
    *("bits", "calibrated", "budget_mb", "rounding", "edit"),
)
"""The keys of a variant that apply only where its backend lists them in `options`."""

Condition = tuple[str, Callable[[Mapping[str, Any]], bool]]
_ALWAYS: Condition = ("", lambda v: True)
_QUANTIZED: Condition = (", in a quantized precision", lambda v: v["precision"] not in ("fp32", "fp16"))
_MADE: Condition = (", without a ready program", lambda v: not v.get("program"))
_OWN_GRAPH: Condition = (
    " (the reference's backend only in a quantized precision)",
    lambda v: not backend_named(v["backend"]).is_reference or _QUANTIZED[1](v),
)
_MADE_QUANTIZED: Condition = (
    ", in a quantized precision and without a ready program",
    lambda v: _QUANTIZED[1](v) and not v.get("program"),
)
_MADE_4_BIT: Condition = (
    ", in a 4-bit precision and without a ready program",
    lambda v: v["precision"].endswith("4w") and not v.get("program"),
)
_CONDITIONS: dict[str, Condition] = {
    "force_fp16": (", in a precision other than fp16", lambda v: v["precision"] != "fp16"),
    "group_size": (", in a 4-bit precision", lambda v: v["precision"].endswith("4w")),
    "quantize": _QUANTIZED,
    "keep_float": _QUANTIZED,
    "embedding": _OWN_GRAPH,
    "graph": _OWN_GRAPH,
    "bits": _MADE_QUANTIZED,
    "rounding": _MADE_QUANTIZED,
    "calibrated": _MADE_4_BIT,
    "budget_mb": (
        ", in 8da4w and without a ready program",
        lambda v: v["precision"] == "8da4w" and not v.get("program"),
    ),
    "edit": _MADE,
    "split": (", with the tuned graph", lambda v: v.get("graph") != "plain"),
    "export_python": _MADE,
}


def applies(key: str, variant: Mapping[str, Any]) -> bool:
    return key in backend_named(variant["backend"]).options and _CONDITIONS.get(key, _ALWAYS)[1](variant)


def scope_of(key: str, backends: Iterable[base.Backend]) -> str:
    """Where a key applies, in words."""
    *others, last = [backend.name for backend in backends if key in backend.options]
    return " and ".join(filter(None, [", ".join(others), last])) + _CONDITIONS.get(key, _ALWAYS)[0]


def pairs() -> list[str]:
    return [f"{name}-{precision}" for name, backend in installed().items() for precision in backend.precisions]
