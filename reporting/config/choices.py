"""The backends, precisions and parts of the model, and which options apply to which."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

Backend = Literal["torch", "xnnpack", "vulkan", "cuda", "portable"]
Precision = Literal["fp32", "fp16", "8da4w", "8da8w", "4w", "8w"]
Part = Literal["feed_forward", "attention", "convolution", "projections", "decoder", "joint"]

PRECISIONS: dict[Backend, tuple[Precision, ...]] = {
    "torch": ("fp32", "fp16"),
    "xnnpack": ("fp32", "fp16", "8da4w", "8da8w"),
    "vulkan": ("fp32", "fp16", "8da4w", "4w"),
    "cuda": ("fp32", "fp16", "4w"),
    "portable": ("fp32",),
}
ALL_PARTS: tuple[Part, ...] = ("feed_forward", "attention", "convolution", "projections", "decoder", "joint")
# NeMo holds the pointwise convolutions as convolutions, so upstream's script leaves them float.
UPSTREAM_PARTS: tuple[Part, ...] = ("feed_forward", "attention", "projections", "decoder")
PART_SETS = {"all": ALL_PARTS, "upstream": UPSTREAM_PARTS}
GROUP_SIZES = (32, 64, 128, 256)
SPLITS = (1, 2, 4)
LIST_OPTIONS = frozenset({"quantize", "keep_float", "texture_limits", "operator_blocklist"})

Scope = tuple[str, Callable[[Mapping[str, Any]], bool]]
_QUANTIZED: Scope = ("quantized precisions", lambda v: v["precision"] not in ("fp32", "fp16"))
_EXECUTORCH: Scope = ("ExecuTorch backends", lambda v: v["backend"] != "torch")
SCOPES: dict[str, Scope] = {
    "force_fp16": (
        "vulkan, in a precision other than fp16",
        lambda v: v["backend"] == "vulkan" and v["precision"] != "fp16",
    ),
    "group_size": ("the 4-bit precisions, 8da4w and 4w", lambda v: v["precision"].endswith("4w")),
    "quantize": _QUANTIZED,
    "keep_float": _QUANTIZED,
    "embedding": _EXECUTORCH,
    "decoder_backend": ("vulkan and cuda", lambda v: v["backend"] in ("vulkan", "cuda")),
    "graph": _EXECUTORCH,
    "split": ("vulkan, with the tuned graph", lambda v: v["backend"] == "vulkan" and v.get("graph") != "plain"),
    "stamp": _EXECUTORCH,
    "partitioner": ("vulkan and xnnpack", lambda v: v["backend"] in ("vulkan", "xnnpack")),
    "torch_device": ("torch", lambda v: v["backend"] == "torch"),
    "program": _EXECUTORCH,
    "export_python": ("variants that are exported", lambda v: v["backend"] != "torch" and not v.get("program")),
    "runtime": _EXECUTORCH,
}
