"""A lowered program's template layers: where they are, how their tensors were stored, and how another layer's are."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

import torch
from executorch.exir._serialize._named_data_store import NamedDataStore
from executorch.exir._serialize._program import PTEFile, deserialize_pte_binary, serialize_pte_binary
from torch import Tensor

from reporting.parakeet.conformer import NORMS_PER_LAYER

Tensors = Mapping[str, Tensor]
Encoding = Callable[[Tensor], Tensor]


class CannotStamp(Exception):
    """The lowered program is not one that copying can be shown to extend correctly."""


def _transposed(tensor: Tensor) -> Tensor:
    return tensor.reshape(len(tensor), -1).T


def _nibbles(tensor: Tensor) -> Tensor:
    unsigned = (tensor + 8).view(torch.uint8)
    return unsigned[:, 1::2] << 4 | unsigned[:, ::2]


def _encodings(tensor: Tensor, size: int) -> Iterator[Encoding]:
    """Those that would give `size` bytes."""
    count = tensor.numel()
    if tensor.is_floating_point():
        for dtype, arrange in product((torch.float32, torch.float16, torch.bfloat16), (torch.flatten, _transposed)):
            if count * dtype.itemsize == size:
                yield lambda other, dtype=dtype, arrange=arrange: arrange(other.to(dtype))  # type: ignore[misc]
        return
    if count == size:
        yield torch.flatten
    if count == 2 * size:
        yield _nibbles
    groups, remainder = divmod(size, torch.int32.itemsize * len(tensor))
    if groups and not remainder and tensor.shape[1] % groups == 0:
        yield lambda other: other.view(len(other), groups, -1).sum(dim=2, dtype=torch.int32).T


def _bytes(tensor: Tensor) -> bytes:
    return tensor.contiguous().flatten().view(torch.uint8).numpy().tobytes()


@dataclass
class Translator:
    """Turns constants of one template layer into those of any layer with the same structure."""

    template: Tensors
    _known: dict[bytes, list[tuple[str, Encoding]]] = field(default_factory=dict)

    def _sources(self, stored: bytes) -> list[tuple[str, Encoding]]:
        if stored not in self._known:
            self._known[stored] = [
                (name, encode)
                for name, tensor in self.template.items()
                for encode in _encodings(tensor, len(stored))
                if _bytes(encode(tensor)) == stored
            ]
        return self._known[stored]

    def recognises(self, stored: bytes) -> bool:
        return bool(self._sources(stored))

    def translate(self, stored: bytes, layer: Tensors) -> bytes:
        candidates = [_bytes(encode(layer[name])) for name, encode in self._sources(stored)]
        if not candidates:
            raise CannotStamp(f"a constant of {len(stored)} bytes is no known encoding of the layer's weights")
        if any(candidate != candidates[0] for candidate in candidates[1:]):
            raise CannotStamp("two tensors are equal in the first layer and differ in another")
        return candidates[0]


@dataclass
class NamedData:
    """The constants of delegates, which a program keeps under the hash of their bytes."""

    blobs: dict[str, bytes]

    def translate(self, key: str, translator: Translator, layer: Tensors) -> str:
        """The new key is as long as the old, so it can replace it inside a serialized delegate."""
        data = translator.translate(self.blobs[key], layer)
        digest = hashlib.sha256(data).hexdigest()
        if len(key) < len(digest):
            raise CannotStamp(f"the constant {key!r} is not named by its hash")
        renamed = key[: -len(digest)] + digest
        self.blobs.setdefault(renamed, data)
        return renamed


def layer_spans(operators: Sequence[str], templates: int) -> list[range]:
    """Among a method's instructions or a delegate's operators. A layer runs from its first layer norm to its last."""
    norms = [position for position, name in enumerate(operators) if "native_layer_norm" in name]
    if len(norms) != templates * NORMS_PER_LAYER:
        raise CannotStamp(f"{len(norms)} layer norms stand where {templates * NORMS_PER_LAYER} were expected")
    bounds = [norms[0], *(last + 1 for last in norms[NORMS_PER_LAYER - 1 :: NORMS_PER_LAYER])]
    return [range(bounds[index], bounds[index + 1]) for index in range(templates)]


class Template:
    """A lowered program, opened so that its template layers can be copied."""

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
