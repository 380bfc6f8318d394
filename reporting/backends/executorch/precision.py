"""Reads from a ready program what precision its encoder has."""

from pathlib import Path
from typing import Any

from executorch.exir import schema
from executorch.exir._serialize._program import deserialize_pte_binary

from reporting.backends.registry import delegate_named, load_part

_FLOATS = {schema.ScalarType.FLOAT: "fp32", schema.ScalarType.HALF: "fp16", schema.ScalarType.BFLOAT16: "bf16"}


def read_precision(file: Path, name: str) -> dict[str, Any]:
    """`inputs` is the type that the encoder takes. The variant's keys are there as far as the file shows them."""
    backend, program = delegate_named(name), deserialize_pte_binary(file.read_bytes()).program
    plan = next(plan for plan in program.execution_plan if plan.name == "encoder")
    inputs = _FLOATS.get(plan.values[plan.inputs[0]].val.scalar_type, "integers")
    delegates = [
        (bytes(program.backend_delegate_data[each.processed.index].data), {s.key: s.value for s in each.compile_specs})
        for each in plan.delegates
        if backend.is_named(each.id)
    ]
    found = load_part(backend, backend.lowering).read_options(delegates) if delegates else None
    if not plan.delegates and not any("quantize" in operator.name for operator in plan.operators):
        found = {}
    return {"inputs": inputs} | ({} if found is None else {"precision": inputs} | found)
