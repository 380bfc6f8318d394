"""Reads a ready program's precision from its Vulkan delegates."""

import re
from typing import Any

from executorch.backends.vulkan.serialization.vulkan_graph_serialize import extract_vk_flatbuffer

_PRECISIONS = {b"linear_dq8ca_q4gsw": "8da4w", b"linear_q4gsw": "4w", b"linear_qcs4w": "4w"}


def read_options(delegates: list[tuple[bytes, dict[str, bytes]]]) -> dict[str, Any] | None:
    """The names of a graph's operators stand in its flatbuffer as text."""
    graphs = b"".join(extract_vk_flatbuffer(data) for data, _ in delegates)
    quantized = set(re.findall(rb"(?:et_vk|aten)\.(\w*(?:linear_\w+|int8pack\w+))\.", graphs))
    precisions = {_PRECISIONS.get(operator) for operator in quantized}
    if None in precisions:
        return None
    # In 8da4w, a linear whose input cannot be rounded stays weight-only.
    precision = {"precision": max(map(str, precisions))} if precisions else {}
    return precision | {"force_fp16": any(specs.get("force_fp16") == b"\1" for _, specs in delegates)}
