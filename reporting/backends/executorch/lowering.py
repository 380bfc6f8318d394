"""Modules to an ExecuTorch program, through each method's backend."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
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

from reporting.backends.contract.modules import Signature
from reporting.backends.contract.recipe import Recipe
from reporting.backends.executorch.delegate import PROGRAM
from reporting.backends.executorch.stamping.instructions import stamp_instructions
from reporting.backends.registry import delegate_named, load_part

_FIRST_LAYER = re.compile(r"(encoder\.)?layers\.0(\.|$)")
_PLUMBING = {"sym_size", "_assert_scalar", "_assert_tensor_metadata"}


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
    layer_graph: Path | None = None,
) -> Any:
    """Returns ExecuTorch's program manager. `layer_graph` is a file for the first layer's operators."""
    lowerings = {name: lowering_of(recipe, name) for name in methods}
    with torch.no_grad(), _listing_operators_once(), ExitStack() as stack:
        for lowering in () if recipe.edit else {type(each): each for each in lowerings.values()}.values():
            stack.enter_context(lowering.without_idle_passes())
        traced = {name: lowerings[name].trace(name, signature) for name, signature in methods.items()}
        before = _first_layer(traced["encoder"]) if layer_graph else []
        edge = to_edge_transform_and_lower(
            traced,
            partitioner={name: lowering.partitioners(name) for name, lowering in lowerings.items()},
            constant_methods=dict(constants) if constants else None,
            compile_config=EdgeCompileConfig(_check_ir_validity=False, _skip_dim_order=True),
        )
        if layer_graph and before:
            _write_layer_graph(before, edge.exported_program("encoder"), layer_graph)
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


def _first_layer(program: ExportedProgram) -> list[str]:
    return [name for node in program.graph.nodes for name in _operator(node)]


def _write_layer_graph(traced: list[str], lowered: ExportedProgram, file: Path) -> None:
    """One encoder layer's operators before and after lowering, for the export notebook to show."""
    steps: list[tuple[str | None, list[str]]] = []
    for node in lowered.graph.nodes:
        if "executorch_call_delegate" in str(node.target):
            delegate = getattr(lowered.graph_module, node.args[0].target)
            steps.append((delegate.backend_id, _first_layer(delegate.original_module)))
        else:
            if not steps or steps[-1][0]:
                steps.append((None, []))
            steps[-1][1].extend(_operator(node))
    file.write_text(json.dumps({"traced": traced, "lowered": [step for step in steps if step[1]]}), encoding="utf-8")


def _operator(node: Any) -> Iterator[str]:
    paths = (path for path, _ in (node.meta.get("nn_module_stack") or {}).values())
    # Arithmetic on sizes is done by plain Python functions, which have no schema.
    if node.op == "call_function" and hasattr(node.target, "_schema") and any(map(_FIRST_LAYER.match, paths)):
        name = node.target._schema.name.rpartition("::")[2]
        if name not in _PLUMBING:
            yield name.removesuffix("_copy")
