"""A method before it is traced."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim, ExportedProgram


class _Prefixed(nn.Module):
    """The same module, with a prefix on the name of every weight."""

    def __init__(self, prefix: str, module: nn.Module) -> None:
        super().__init__()
        self.prefix = prefix
        self.add_module(prefix, module)

    def forward(self, *inputs: Tensor) -> Any:
        return self.get_submodule(self.prefix)(*inputs)


@dataclass(frozen=True)
class Signature:
    """A module with example inputs. One axis of the first input may vary, within `lengths`."""

    module: nn.Module
    inputs: tuple[Tensor, ...]
    axis: int | None = None
    lengths: tuple[int, int] = (2, 2)

    def trace(self, device: str = "cpu", prefix: str | None = None) -> ExportedProgram:
        shapes: list[Any] = [None] * len(self.inputs)
        if self.axis is not None:
            shapes[0] = {self.axis: Dim.DYNAMIC(min=self.lengths[0], max=self.lengths[1])}
        module = self.module if device == "cpu" else self.module.to(device)
        inputs = tuple(tensor.to(device) for tensor in self.inputs)
        if prefix:
            module, shapes = _Prefixed(prefix, module), [tuple(shapes)]
        return torch.export.export(module, inputs, dynamic_shapes=tuple(shapes), strict=False)
