"""The partitioners' options. ExecuTorch ignores a name that it does not know, so the set is closed here."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveInt, ValidationError

from reporting.config.problems import explain
from reporting.config.schema import Schema, refusal, suggest

OperatorName = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*(\.\w+){1,2}$", max_length=80)]


def _three(extents: tuple[int, ...] | None) -> tuple[int, ...] | None:
    if extents is not None and len(extents) != 3:
        raise ValueError("must be three whole numbers: width, height and depth.")
    return extents


class VulkanPartitioner(Schema):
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


class XnnpackPartitioner(Schema):
    per_op_mode: bool | None = None
    """One delegate for each operator."""
    force_non_static_weights_for_f32_linear: bool | None = None
    """Pass the weights of fp32 linears as inputs, unpacked."""


PARTITIONERS: dict[str, type[Schema]] = {"vulkan": VulkanPartitioner, "xnnpack": XnnpackPartitioner}


def options_of(backend: str) -> list[str]:
    return list(PARTITIONERS[backend].model_fields) if backend in PARTITIONERS else []


def validate_options(backend: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, as JSON values in a fixed order."""
    valid = options_of(backend)
    if unknown := [key for key in options if key not in valid]:
        raise refusal(
            ((key,), f"is no option of the {backend} partitioner.{suggest(key, valid)} It has {', '.join(valid)}.")
            for key in unknown
        )
    try:
        return PARTITIONERS[backend].model_validate(options).model_dump(mode="json", exclude_none=True)
    except ValidationError as error:
        raise refusal(explain(error, PARTITIONERS[backend])) from error
