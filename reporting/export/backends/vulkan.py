"""Vulkan. Any ExecuTorch wheel can export for it, though none can run it."""

from functools import reduce
from typing import Any

from executorch.backends.vulkan.partitioner.vulkan_partitioner import VulkanPartitioner
from executorch.backends.vulkan.serialization.vulkan_graph_schema import VkMemoryLayout, VkStorageType
from executorch.exir.dialects._ops import ops

from reporting.errors import BadInput
from reporting.export.recipe import Recipe


def partitioners(recipe: Recipe, method: str) -> list[Any]:
    # Unless required, the partitioner also takes operators that cannot resize, and the encoder's length varies.
    options = {"require_dynamic_shapes": method not in ("decoder_step", "joint"), **recipe.partitioner}
    options["force_fp16"] = recipe.force_fp16
    if storage := options.get("storage_type_override"):
        options["storage_type_override"] = VkStorageType[storage.upper()]
    if layout := options.get("memory_layout_override"):
        options["memory_layout_override"] = VkMemoryLayout[f"TENSOR_{layout.upper()}"]
    blocked = [_operator(name) for name in options.pop("operator_blocklist", ())]
    return [VulkanPartitioner(options, operator_blocklist=blocked)]


def _operator(name: str) -> Any:
    try:
        return reduce(getattr, name.split("."), ops.edge)
    except AttributeError as error:
        raise BadInput(f"operator_blocklist: ExecuTorch has no operator {name}.") from error
