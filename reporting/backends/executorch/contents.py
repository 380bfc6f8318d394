"""What a program file really holds: the delegates and CPU operators of each method, and the encoder's precision."""

from collections import Counter
from pathlib import Path
from typing import Any

from executorch.exir import schema
from executorch.exir._serialize._program import _flatbuffer_to_program, _get_extended_header

from reporting.backends.registry import delegate_named, load_part
from reporting.parakeet.decoders import SHARED_METHODS, decoder_type
from reporting.parakeet.decoding import LOGITS
from reporting.results.schema import Method

_HEADER_BYTES = 64
_FLOATS = {schema.ScalarType.FLOAT: "fp32", schema.ScalarType.HALF: "fp16", schema.ScalarType.BFLOAT16: "bf16"}


class Contents:
    """The weights stay on disk."""

    def __init__(self, file: Path, backend: str) -> None:
        self._file, self._backend = file, delegate_named(backend)
        self._lowering = load_part(self._backend, self._backend.lowering)
        with file.open("rb") as stream:
            start = stream.read(_HEADER_BYTES)
            self._header = _get_extended_header(start)
            rest = stream.read(self._header.program_size - len(start) if self._header else -1)
        self._program = _flatbuffer_to_program(start + rest)
        self._plans = {plan.name: plan for plan in self._program.execution_plan}

    def methods(self) -> list[Method]:
        names = dict.fromkeys([*SHARED_METHODS, *decoder_type(self._plans, self._file).methods, *self._plans])
        methods = [self._method(self._plans[name]) for name in names if not name.endswith(LOGITS)]
        return [method for method in methods if method.delegates or method.cpu_operators]

    def precision(self) -> dict[str, Any]:
        """`inputs` is the type that the encoder takes. The variant's keys are there as far as the file shows them."""
        plan = self._plans["encoder"]
        inputs = _FLOATS.get(plan.values[plan.inputs[0]].val.scalar_type, "integers")
        own = [(self._data(each), {spec.key: spec.value for spec in each.compile_specs}) for each in self._own(plan)]
        found = self._lowering.read_options(own) if own else None
        if not plan.delegates and not any("quantize" in operator.name for operator in plan.operators):
            found = {}
        return {"inputs": inputs} | ({} if found is None else {"precision": inputs} | found)

    def _method(self, plan: schema.ExecutionPlan) -> Method:
        method = describe_method(plan)
        if measure := self._lowering.largest_texture:
            method.largest_texture = max((measure(self._data(each)) for each in self._own(plan)), default=None)
        return method

    def _own(self, plan: schema.ExecutionPlan) -> list[schema.BackendDelegate]:
        return [delegate for delegate in plan.delegates if self._backend.is_named(delegate.id)]

    def _data(self, delegate: schema.BackendDelegate) -> bytes:
        if delegate.processed.location == schema.DataLocation.INLINE:
            return bytes(self._program.backend_delegate_data[delegate.processed.index].data)
        segment = self._program.segments[delegate.processed.index]
        with self._file.open("rb") as stream:
            stream.seek(self._header.segment_base_offset + segment.offset)
            return stream.read(segment.size)


def describe_method(plan: schema.ExecutionPlan) -> Method:
    calls = [instruction.instr_args for chain in plan.chains for instruction in chain.instructions]
    delegates = (plan.delegates[call.delegate_index].id for call in calls if isinstance(call, schema.DelegateCall))
    operators = (plan.operators[call.op_index].name for call in calls if isinstance(call, schema.KernelCall))
    return Method(name=plan.name, delegates=dict(Counter(delegates)), cpu_operators=dict(Counter(operators)))
