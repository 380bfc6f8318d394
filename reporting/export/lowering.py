"""Modules to an ExecuTorch program, through each method's backend."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes import MemoryPlanningPass
from torch import Tensor, nn
from torch.export import Dim, ExportedProgram

from reporting.export.recipe import PROGRAM, Recipe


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


def trace_methods(methods: Mapping[str, Signature], recipe: Recipe, gpu: str = "cuda") -> dict[str, ExportedProgram]:
    # The CUDA backend stores the weights of all methods by name in one file, so no two may share a name.
    return {
        name: signature.trace(gpu, prefix=name) if recipe.backend_of(name) == "cuda" else signature.trace()
        for name, signature in methods.items()
    }


def lower(methods: Mapping[str, Signature], recipe: Recipe, constants: Mapping[str, Any] | None = None) -> Any:
    """Returns ExecuTorch's program manager."""
    backends = {name: import_module(f"reporting.export.backends.{recipe.backend_of(name)}") for name in methods}
    with torch.no_grad():
        edge = to_edge_transform_and_lower(
            trace_methods(methods, recipe),
            partitioner={name: backend.partitioners(recipe, name) for name, backend in backends.items()},
            constant_methods=dict(constants) if constants else None,
            compile_config=EdgeCompileConfig(_check_ir_validity=False, _skip_dim_order=True),
        )
        return edge.to_executorch(
            ExecutorchBackendConfig(
                memory_planning_pass=MemoryPlanningPass(alloc_graph_input=False),
                do_quant_fusion_and_const_prop=recipe.embedding != "float",
            )
        )


def write_program(manager: Any, folder: Path) -> None:
    with (folder / PROGRAM).open("wb") as stream:
        manager.write_to_file(stream)
    manager.write_tensor_data_to_file(str(folder))
