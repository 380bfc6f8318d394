"""Stamping inside the one Vulkan delegate that holds a whole encoder.

Each copy gets values of its own, which share the template's memory objects.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from executorch.backends.vulkan.serialization import vulkan_graph_schema as vk
from executorch.backends.vulkan.serialization import vulkan_graph_serialize as serialization
from executorch.exir import schema

from reporting.backends.executorch.stamping.template import CannotStamp, NamedData, Tensors, Translator, layer_spans

_OWN_MEMORY = -1


def stamp_delegate(
    program: Any, plan: Any, named: NamedData, translators: Sequence[Translator], layers: Iterable[tuple[int, Tensors]]
) -> None:
    if len(plan.delegates) != 1:
        raise CannotStamp(f"the encoder is split into {len(plan.delegates)} Vulkan delegates")
    blobs, place = program.backend_delegate_data, plan.delegates[0].processed
    stamped = VulkanStamper(bytes(blobs[place.index].data), named, translators).stamp(layers)
    blobs.append(schema.BackendDelegateInlineData(stamped))
    place.index = len(blobs) - 1


class VulkanStamper:
    def __init__(self, blob: bytes, named: NamedData, translators: Sequence[Translator]) -> None:
        self.named, self.translators = named, translators
        self.graph = serialization.flatbuffer_to_vk_graph(serialization.extract_vk_flatbuffer(blob))
        self.spans = layer_spans([call.name for call in self.graph.chain], len(translators))

    def stamp(self, layers: Iterable[tuple[int, Tensors]]) -> bytes:
        chain = self.graph.chain
        bodies = [[chain[position] for position in span] for span in self.spans]
        head, tail = chain[: self.spans[0].start], chain[self.spans[-1].stop :]
        early = [self._early_calls(head, translator) for translator in self.translators]
        head = [call for call in head if not any(call in calls for calls in early)]
        bodies = [calls + body for calls, body in zip(early, bodies, strict=True)]
        stored = (self._constant(index) for index in self._values(tail))
        if any(translator.recognises(data) for data in stored if data for translator in self.translators):
            raise CannotStamp("part of a layer was scheduled outside it")
        shared = self._values(head) | set(self.graph.input_ids)
        inputs = [next(call for call in body if "native_layer_norm" in call.name).args[0] for body in bodies]
        outputs = [self._value(body[-1].args[-1]).items[0] for body in bodies]
        if len({self._storage(index) for index in inputs + outputs}) > 1:
            raise CannotStamp("a layer's input and output are stored differently")
        # What outlives one layer cannot take part in the template's memory plan.
        for index in [*(shared & self._values(call for body in bodies for call in body)), *outputs]:
            if isinstance(self._value(index), vk.VkTensor):
                self._value(index).mem_obj_id = _OWN_MEMORY

        stream, calls = inputs[0], list(head)
        # Length arithmetic stands in the first template only, and later ones read its results.
        lengths: dict[int, int] = {}
        for template, tensors in layers:
            copies = {index: index for index in shared} | (lengths if template else {}) | {inputs[template]: stream}
            for call in bodies[template]:
                arguments = [self._copy(index, copies, self.translators[template], tensors) for index in call.args]
                calls.append(replace(call, args=arguments))
            stream = copies[outputs[template]]
            lengths |= {old: new for old, new in copies.items() if isinstance(self._value(old), vk.SymInt)}
        renamed = lengths | {outputs[-1]: stream}
        calls += [replace(call, args=[renamed.get(index, index) for index in call.args]) for call in tail]
        self.graph.chain = calls
        constants, self.graph.constants = self.graph.constants, []
        keys = [(constant.named_key, constant.length) for constant in constants]
        return bytes(serialization.serialize_vulkan_graph(self.graph, keys, []))

    def _value(self, index: int) -> Any:
        return self.graph.values[index].value

    def _storage(self, index: int) -> tuple[Any, ...]:
        tensor = self._value(index)
        return tensor.datatype, tensor.storage_type, tensor.memory_layout

    def _values(self, calls: Iterable[Any]) -> set[int]:
        direct = {index for call in calls for index in call.args}
        lists = (self._value(index) for index in direct)
        return direct.union(*(value.items for value in lists if isinstance(value, vk.ValueList)))

    def _early_calls(self, head: Sequence[Any], translator: Translator) -> list[Any]:
        """A layer's calls that need nothing from the layer before, which the exporter may put at the graph's top.

        They move into the layer, where the memory planned for their old place is in use.
        """
        early: list[Any] = []
        results: set[int] = set()
        for call in head:
            used = self._values([call])
            if used & results or any(translator.recognises(data) for data in filter(None, map(self._constant, used))):
                early.append(call)
                results |= self._values([replace(call, args=call.args[-1:])])
        tensors = [value.value for value in self.graph.values if isinstance(value.value, vk.VkTensor)]
        for value in map(self._value, results):
            if isinstance(value, vk.VkTensor) and value.mem_obj_id != _OWN_MEMORY:
                value.mem_obj_id = 1 + max(tensor.mem_obj_id for tensor in tensors)
        return early

    def _key(self, index: int) -> str | None:
        value = self._value(index)
        is_constant = isinstance(value, vk.VkTensor) and value.constant_id >= 0
        return self.graph.constants[value.constant_id].named_key if is_constant else None

    def _constant(self, index: int) -> bytes | None:
        key = self._key(index)
        return self.named.blobs[key] if key else None

    def _copy(self, index: int, copies: dict[int, int], translator: Translator, layer: Tensors) -> int:
        if index in copies:
            return copies[index]
        value = self._value(index)
        if key := self._key(index):
            renamed = self.named.translate(key, translator, layer)
            self.graph.constants.append(replace(self.graph.constants[value.constant_id], named_key=renamed))
            value = replace(value, constant_id=len(self.graph.constants) - 1)
        elif isinstance(value, vk.ValueList):
            value = vk.ValueList([self._copy(item, copies, translator, layer) for item in value.items])
        elif not isinstance(value, vk.VkTensor | vk.SymInt):
            return index
        self.graph.values.append(vk.VkValue(value))
        copies[index] = len(self.graph.values) - 1
        return copies[index]
