"""Partitions a method for Vulkan, and reads a program's delegates: their precision and their textures."""

import re
from contextlib import AbstractContextManager
from functools import reduce
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from executorch.backends.vulkan.op_registry import get_op_features
from executorch.backends.vulkan.partitioner.vulkan_partitioner import VulkanPartitioner
from executorch.backends.vulkan.patterns import fusable_patterns
from executorch.backends.vulkan.serialization.vulkan_graph_schema import VkMemoryLayout, VkStorageType
from executorch.backends.vulkan.serialization.vulkan_graph_serialize import extract_vk_flatbuffer
from executorch.backends.vulkan.utils import required_image_extents
from executorch.exir.dialects._ops import ops
from flatbuffers.number_types import Uint8Flags, Uint32Flags

from reporting.backends.executorch.delegate import is_decoding
from reporting.backends.executorch.flatbuffer import field, graph_values
from reporting.backends.executorch.lowering import Lowering
from reporting.backends.vulkan.stamping import stamp_delegate
from reporting.system.errors import BadInput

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


class LinearKeepingPartitioner(VulkanPartitioner):  # type: ignore[misc]
    """Keeps whole the linears whose result is read twice.

    A decomposed linear is fused again later, along with the view that follows it if that has one reader. Otherwise
    the view stays, and on Vulkan a view is a copy. The others must decompose, or fusion swallows a view of ours.
    """

    def ops_to_not_decompose(self, ep: Any) -> Any:
        operators, accepts = super().ops_to_not_decompose(ep)
        linear = torch.ops.aten.linear.default
        return [*operators, linear], lambda node: len(node.users) > 1 if "linear" in node.name else accepts(node)


class VulkanLowering(Lowering):
    stamp = staticmethod(stamp_delegate)
    largest_texture = staticmethod(largest_texture)
    read_options = staticmethod(read_options)

    def compiling(self, folder: Path) -> AbstractContextManager[Any]:
        """A desktop GPU multiplies by a batch of weights twice as fast if they are left unpacked, as an input is."""
        if self.recipe.tune_for != "desktop":
            return super().compiling(folder)
        return patch.object(get_op_features(ops.edge.aten.bmm.default), "supports_prepacking", False)

    def without_idle_passes(self) -> AbstractContextManager[Any]:
        """To look for rotary embeddings, the backend first exports examples of them, which takes a minute."""
        wanted = {name: pattern for name, pattern in fusable_patterns.items() if not name.endswith("_rope")}
        return patch.dict(fusable_patterns, wanted, clear=True)

    def partitioners(self, method: str) -> list[Any]:
        recipe = self.recipe
        if method == "preprocessor":
            # Always in fp32. The shaders' division of integers is not exact, and their cast to half cannot resize.
            on_the_cpu = [ops.edge.aten.div.Tensor_mode, ops.edge.aten._to_copy.default]
            return [VulkanPartitioner({"require_dynamic_shapes": True}, operator_blocklist=on_the_cpu)]
        # Unless required, the partitioner also takes operators that cannot resize, and the encoder's length varies.
        options = {"require_dynamic_shapes": not is_decoding(method), **recipe.partitioner}
        options["force_fp16"] = recipe.force_fp16
        if storage := options.get("storage_type_override"):
            options["storage_type_override"] = VkStorageType[storage.upper()]
        if layout := options.get("memory_layout_override"):
            options["memory_layout_override"] = VkMemoryLayout[f"TENSOR_{layout.upper()}"]
        blocked = [_operator(name) for name in options.pop("operator_blocklist", ())]
        kind = LinearKeepingPartitioner if recipe.is_tuned else VulkanPartitioner
        return [kind(options, operator_blocklist=blocked)]


def _operator(name: str) -> Any:
    try:
        return reduce(getattr, name.split("."), ops.edge)
    except AttributeError as error:
        raise BadInput(f"operator_blocklist: ExecuTorch has no operator {name}.") from error
