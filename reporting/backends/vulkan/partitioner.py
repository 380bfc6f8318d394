"""The options of the `partitioner` key."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveInt

from reporting.system.schema import Schema

OperatorName = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*(\.\w+){1,2}$", max_length=80)]


def _three(extents: tuple[int, ...] | None) -> tuple[int, ...] | None:
    if extents is not None and len(extents) != 3:
        raise ValueError("must be three whole numbers: width, height and depth.")
    return extents


class VulkanOptions(Schema):
    require_dynamic_shapes: bool | None = None
    """Delegate only operators that can resize."""
    small_texture_limits: bool | None = None
    """Assume a device with small textures."""
    skip_bool_tensors: bool | None = None
    """Leave operators on boolean tensors to the CPU."""
    downcast_64_bit: bool | None = None
    """Compute 64-bit tensors in 32 bits."""
    skip_memory_planning: bool | None = None
    """Give every tensor its own memory."""
    texture_limits: Annotated[tuple[PositiveInt, ...] | None, AfterValidator(_three)] = None
    """The largest texture: width, height and depth."""
    buffer_limit: int | None = Field(default=None, ge=1)
    """The most elements in a buffer."""
    storage_type_override: Literal["buffer", "texture_3d"] | None = None
    """The preferred storage of tensors."""
    memory_layout_override: Literal["width_packed", "height_packed", "channels_packed"] | None = None
    """The preferred packing of tensors."""
    operator_blocklist: tuple[OperatorName, ...] | None = Field(default=None, max_length=32)
    """Operators left to the CPU, such as `aten.bmm.default`."""
