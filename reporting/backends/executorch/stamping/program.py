"""A lowered program, opened so that its template layers can be copied."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from pathlib import Path

from executorch.exir._serialize._named_data_store import NamedDataStore
from executorch.exir._serialize._program import PTEFile, deserialize_pte_binary, serialize_pte_binary

from reporting.backends.executorch.stamping.constants import NamedData, Tensors, Translator


class Template:
    def __init__(self, program: bytes, stamp: Callable[..., None]) -> None:
        """`stamp` is that of the encoder's `Lowering`."""
        self._stamp = stamp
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
        self._stamp(self.program, plan, self.named, self._translators, layers)
        self.program.execution_plan.append(plan)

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
