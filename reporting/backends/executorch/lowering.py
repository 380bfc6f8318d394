"""Modules to an ExecuTorch program, through each method's backend."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes import MemoryPlanningPass
from torch._export import utils
from torch.export import ExportedProgram

from reporting.backends.contract.recipe import Recipe
from reporting.backends.contract.signature import Signature
from reporting.backends.executorch.delegate import PROGRAM
from reporting.backends.executorch.layer_graph import first_layer, write_sketch
from reporting.backends.executorch.stamping.instructions import stamp_instructions
from reporting.backends.registry import delegate_named, load_part


class Lowering:
    """With no partitioner, a method runs on ExecuTorch's own kernels."""

    stamp = staticmethod(stamp_instructions)
    largest_texture: Callable[[bytes], int] | None = None
    """Reads a delegate's data, if it keeps tensors in textures, whose size a device limits."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe

    def compiling(self, folder: Path) -> AbstractContextManager[None]:
        """Surrounds a whole export into `folder`."""
        return nullcontext()

    def without_idle_passes(self) -> AbstractContextManager[Any]:
        """Leaves out the passes that search for operators which the unedited model lacks. The program is the same."""
        return nullcontext()

    def trace(self, method: str, signature: Signature) -> ExportedProgram:
        return signature.trace()

    def partitioners(self, method: str) -> list[Any]:
        return []

    @staticmethod
    def read_options(delegates: list[tuple[bytes, dict[str, bytes]]]) -> dict[str, Any] | None:
        """A variant's keys, as these delegates' data and compile specs show them. None if they cannot be read.

        It gives `precision` only where the weights are quantized.
        """
        return None


def lowering_of(recipe: Recipe, method: str = "encoder") -> Lowering:
    backend = delegate_named(recipe.backend_of(method))
    lowering: Lowering = load_part(backend, backend.lowering)(recipe)
    return lowering


def _listing_operators_once() -> AbstractContextManager[Any]:
    """torch lists all its operators anew for each decomposition, which is a tenth of an export's time."""
    return patch.object(utils, "_materialize_cpp_cia_ops", cache(utils._materialize_cpp_cia_ops))


def lower(
    methods: Mapping[str, Signature],
    recipe: Recipe,
    constants: Mapping[str, Any] | None = None,
    sketch: Path | None = None,
) -> Any:
    """Returns ExecuTorch's program manager. `sketch` is a file for what became of the encoder's first layer."""
    lowerings = {name: lowering_of(recipe, name) for name in methods}
    with torch.no_grad(), _listing_operators_once(), ExitStack() as stack:
        for lowering in () if recipe.edit else {type(each): each for each in lowerings.values()}.values():
            stack.enter_context(lowering.without_idle_passes())
        traced = {name: lowerings[name].trace(name, signature) for name, signature in methods.items()}
        before = first_layer(traced["encoder"]) if sketch else []
        edge = to_edge_transform_and_lower(
            traced,
            partitioner={name: lowering.partitioners(name) for name, lowering in lowerings.items()},
            constant_methods=dict(constants) if constants else None,
            compile_config=EdgeCompileConfig(_check_ir_validity=False, _skip_dim_order=True),
        )
        if sketch and before:
            write_sketch(before, edge.exported_program("encoder"), sketch)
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
