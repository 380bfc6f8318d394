"""Stamping for a method whose layers are a run of delegate calls and CPU operators.

Every copy works in the template's own planned memory, and writes its result over its input.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from executorch.exir import schema
from executorch.exir.tensor import get_scalar_type

from reporting.backends.executorch.stamping.template import CannotStamp, NamedData, Tensors, Translator, layer_spans

_ALIGNMENT = 64
_NORM_INPUT, _NORM_OUTPUT = 0, 5


def stamp_instructions(
    program: Any, plan: Any, named: NamedData, translators: Sequence[Translator], layers: Iterable[tuple[int, Tensors]]
) -> None:
    InstructionStamper(program, plan, named, translators).stamp(layers)


class InstructionStamper:
    def __init__(self, program: Any, plan: Any, named: NamedData, translators: Sequence[Translator]) -> None:
        self.program, self.plan, self.named, self.translators = program, plan, named, translators
        self._template_keys = list(named.blobs)
        self.calls = [instruction.instr_args for instruction in plan.chains[0].instructions]
        if not all(isinstance(call, schema.KernelCall | schema.DelegateCall) for call in self.calls):
            raise CannotStamp("the method has control flow")
        self.spans = layer_spans([self._name(call) for call in self.calls], len(translators))

    def stamp(self, layers: Iterable[tuple[int, Tensors]]) -> None:
        first, last = self.spans[0].start, self.spans[-1].stop
        head, tail = self.calls[:first], self.calls[last:]
        self._refuse_layer_constants_in(head + tail)
        stream = self.calls[first].args[_NORM_INPUT]
        aliases = {self.calls[span[-1]].args[_NORM_OUTPUT]: stream for span in self.spans}
        for index in self._tensors(self.calls[first:last]) & (self._tensors(head) | set(self.plan.inputs)):
            self._give_own_memory(index)
        body = [
            self._copy(self.calls[position], self.translators[template], tensors, aliases)
            for template, tensors in layers
            for position in self.spans[template]
        ]
        tail = [replace(call, args=[aliases.get(index, index) for index in call.args]) for call in tail]
        self._keep([*head, *body, *tail])

    def _name(self, call: Any) -> str:
        return "delegate" if isinstance(call, schema.DelegateCall) else str(self.plan.operators[call.op_index].name)

    def _tensors(self, calls: Iterable[Any]) -> set[int]:
        return {
            index for call in calls for index in call.args if isinstance(self.plan.values[index].val, schema.Tensor)
        }

    def _size(self, tensor: Any) -> int:
        return int(math.prod(tensor.sizes) * get_scalar_type(tensor.scalar_type).itemsize)

    def _constant(self, index: int) -> bytes | None:
        tensor = self.plan.values[index].val
        if not isinstance(tensor, schema.Tensor) or not tensor.data_buffer_idx:
            return None
        return bytes(self.program.constant_buffer[tensor.data_buffer_idx].storage[: self._size(tensor)])

    def _blob(self, call: Any) -> bytes:
        return bytes(self.program.backend_delegate_data[self.plan.delegates[call.delegate_index].processed.index].data)

    def _keys(self, call: Any) -> list[str]:
        blob = self._blob(call) if isinstance(call, schema.DelegateCall) else b""
        return [key for key in self._template_keys if key.encode() in blob]

    def _refuse_layer_constants_in(self, calls: Sequence[Any]) -> None:
        stored = [self.named.blobs[key] for call in calls for key in self._keys(call)]
        stored += filter(None, map(self._constant, self._tensors(calls)))
        if any(translator.recognises(data) for translator in self.translators for data in stored):
            raise CannotStamp("part of a layer was scheduled outside it")

    def _give_own_memory(self, index: int) -> None:
        """The plan reuses a tensor's memory once the template is done with it, but later copies still need it."""
        tensor = self.plan.values[index].val
        if tensor.allocation_info is None:
            raise CannotStamp("a layer's input is not in planned memory")
        arena = tensor.allocation_info.memory_id
        offset = -(-self.plan.non_const_buffer_sizes[arena] // _ALIGNMENT) * _ALIGNMENT
        tensor.allocation_info = schema.AllocationDetails(arena, offset % 2**32, offset // 2**32)
        self.plan.non_const_buffer_sizes[arena] = offset + self._size(tensor)

    def _copy(self, call: Any, translator: Translator, layer: Tensors, aliases: dict[int, int]) -> Any:
        call = replace(
            call, args=[self._copy_value(aliases.get(index, index), translator, layer) for index in call.args]
        )
        if isinstance(call, schema.DelegateCall):
            blob = self._blob(call)
            for key in self._keys(call):
                blob = blob.replace(key.encode(), self.named.translate(key, translator, layer).encode())
            self.program.backend_delegate_data.append(schema.BackendDelegateInlineData(blob))
            place = schema.BackendDelegateDataReference(
                schema.DataLocation.INLINE, len(self.program.backend_delegate_data) - 1
            )
            self.plan.delegates.append(replace(self.plan.delegates[call.delegate_index], processed=place))
            call.delegate_index = len(self.plan.delegates) - 1
        return call

    def _copy_value(self, index: int, translator: Translator, layer: Tensors) -> int:
        stored = self._constant(index)
        if stored is None or (data := translator.translate(stored, layer)) == stored:
            return index
        self.program.constant_buffer.append(schema.Buffer(data))
        tensor = replace(self.plan.values[index].val, data_buffer_idx=len(self.program.constant_buffer) - 1)
        self.plan.values.append(schema.EValue(tensor))
        return len(self.plan.values) - 1

    def _keep(self, calls: list[Any]) -> None:
        """The runtime initialises every delegate that is listed, so the template's own must go."""
        delegates: list[Any] = []
        for call in calls:
            if isinstance(call, schema.DelegateCall):
                delegates.append(self.plan.delegates[call.delegate_index])
                call.delegate_index = len(delegates) - 1
        self.plan.delegates = delegates
        self.plan.chains[0].instructions = [schema.Instruction(call) for call in calls]
