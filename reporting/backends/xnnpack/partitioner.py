"""The options of the `partitioner` key."""

from reporting.system.schema import Schema


class XnnpackOptions(Schema):
    per_op_mode: bool | None = None
    """One delegate for each operator."""
    force_non_static_weights_for_f32_linear: bool | None = None
    """Pass the weights of fp32 linears as inputs, unpacked."""
