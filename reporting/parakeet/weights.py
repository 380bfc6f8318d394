"""The checkpoint's tensors, and the frozen modules made from them."""

from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn

from reporting.parakeet.families import read_config
from reporting.parakeet.folder import weight_files

DecodingMethods = dict[str, tuple[nn.Module, tuple[Tensor, ...]]]
"""By name, each with example inputs."""
Stages = dict[str, Callable[[Mapping[str, Tensor]], Tensor]]
"""In order, each a function of the earlier stages' outputs by name. The encoder's frames are under `projector`."""


class Checkpoint:
    """Reads one tensor at a time, so that an export never holds the whole float model."""

    def __init__(self, folder: Path) -> None:
        self.config = read_config(folder)
        self._files: dict[str, Path] = {}
        for file in weight_files(folder):
            with safe_open(file, "pt") as tensors:
                self._files |= dict.fromkeys(tensors.keys(), file)

    def __getitem__(self, name: str) -> Tensor:
        with safe_open(self._files[name], "pt") as tensors:
            tensor: Tensor = tensors.get_tensor(name)
        return tensor.to(torch.float32, copy=True)

    def affine(self, name: str) -> tuple[Tensor, Tensor | None]:
        """A module's weight, and its bias if it has one."""
        return self[f"{name}.weight"], self[f"{name}.bias"] if f"{name}.bias" in self._files else None


def padded(rows: Tensor) -> Tensor:
    """Vulkan's 4-bit kernels write eight outputs at a time."""
    return torch.cat([rows, rows[: -len(rows) % 8]])


def frozen(tensor: Tensor) -> nn.Parameter:
    # Backends serialize a tensor's whole storage, so a slice must own a fresh one.
    return nn.Parameter(tensor.clone(memory_format=torch.contiguous_format), requires_grad=False)


class Affine(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = frozen(weight)
        self.bias = None if bias is None else frozen(bias)

    def biased_sum(self, terms: Iterable[Tensor]) -> Tensor:
        total = reduce(torch.add, terms)
        return total if self.bias is None else total + self.bias


class Linear(Affine):
    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.linear(x, self.weight, self.bias)


class LayerNorm(Affine):
    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.layer_norm(x, self.weight.shape, self.weight, self.bias)
