"""A lowered program, opened so that its template layers can be copied."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from executorch.exir import schema
from executorch.exir._serialize._named_data_store import NamedDataStore
from executorch.exir._serialize._program import PTEFile, deserialize_pte_binary, serialize_pte_binary

from reporting.export.stamping.constants import CannotStamp, NamedData, Tensors, Translator
from reporting.export.stamping.instructions import InstructionStamper


class Template:
    def __init__(self, program: bytes) -> None:
        opened = deserialize_pte_binary(program)
        self.program, self._mutable_data = opened.program, opened.mutable_data
        entries = opened.named_data.pte_data.items() if opened.named_data else ()
        self.named = NamedData({key: bytes(opened.named_data.buffers[entry.buffer_index]) for key, entry in entries})

    def take(self, method: str, layers: Sequence[Tensors]) -> None:
        """Removes a method, to be the template. `layers` are the tensors of the layers that it holds, in order."""
        self._translators = [Translator(tensors) for tensors in layers]
        self._plan = next(plan for plan in self.program.execution_plan if plan.name == method)
        self.program.execution_plan.remove(self._plan)

    def stamp(self, method: str, layers: Iterable[tuple[int, Tensors]]) -> None:
        """Adds a method that runs these layers. Each is given as its template's index, and its own tensors."""
        plan = deepcopy(self._plan)
        plan.name = method
        if any(delegate.id == "VulkanBackend" for delegate in plan.delegates):
            self._stamp_vulkan(plan, layers)
        else:
            InstructionStamper(self.program, plan, self.named, self._translators).stamp(layers)
        self.program.execution_plan.append(plan)

    def _stamp_vulkan(self, plan: Any, layers: Iterable[tuple[int, Tensors]]) -> None:
        from reporting.export.stamping.vulkan import VulkanStamper

        if len(plan.delegates) > 1:
            raise CannotStamp(f"the encoder is split into {len(plan.delegates)} Vulkan delegates")
        blobs, place = self.program.backend_delegate_data, plan.delegates[0].processed
        stamped = VulkanStamper(bytes(blobs[place.index].data), self.named, self._translators).stamp(layers)
        blobs.append(schema.BackendDelegateInlineData(stamped))
        place.index = len(blobs) - 1

    def write(self, file: Path) -> None:
        places = [delegate.processed for plan in self.program.execution_plan for delegate in plan.delegates]
        self.program.backend_delegate_data = [self.program.backend_delegate_data[place.index] for place in places]
        for index, place in enumerate(places):
            place.index = index
        store = NamedDataStore()
        for key, data in self.named.blobs.items():
            store.add_named_data(key, data)
        whole = PTEFile(self.program, self._mutable_data, store.get_named_data_store_output())
        with file.open("wb") as stream:
            serialize_pte_binary(whole, extract_delegate_segments=True).write_to_file(stream)
