"""What a program's Vulkan delegates hold: their precision, and the textures that they ask for."""

import re
from typing import Any

from executorch.backends.vulkan.serialization.vulkan_graph_schema import VkMemoryLayout, VkStorageType
from executorch.backends.vulkan.serialization.vulkan_graph_serialize import extract_vk_flatbuffer
from executorch.backends.vulkan.utils import required_image_extents
from flatbuffers.number_types import Uint8Flags, Uint32Flags

from reporting.backends.executorch.flatbuffer import field, graph_values

_PRECISIONS = {b"linear_dq8ca_q4gsw": "8da4w", b"linear_q4gsw": "4w", b"linear_qcs4w": "4w"}
# GraphTypes.VkTensor, and the places of its fields.
_TENSOR, _DIMS, _STORAGE, _LAYOUT = 5, 1, 4, 5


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


def largest_texture(delegate: bytes) -> int:
    """The longest side, in texels. Weights have no storage of their own here: the runtime fits them to the device."""
    sides = [0]
    for tensor in graph_values(extract_vk_flatbuffer(delegate), _TENSOR):
        if tensor.GetSlot(field(_STORAGE), VkStorageType.DEFAULT_STORAGE, Uint8Flags) == VkStorageType.TEXTURE_3D:
            layout = VkMemoryLayout(tensor.GetSlot(field(_LAYOUT), VkMemoryLayout.DEFAULT_LAYOUT, Uint8Flags))
            dims = tensor.Offset(field(_DIMS))
            sides += required_image_extents(tensor.GetVectorAsNumpy(Uint32Flags, dims).tolist() if dims else [], layout)
    return max(sides)
