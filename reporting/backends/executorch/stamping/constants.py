"""Recognises how the exporter stored a layer's tensors, and stores another layer's the same way."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product

import torch
from torch import Tensor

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
