"""Notes one encoder layer's operators before and after lowering, for the export notebook to show."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from torch.export import ExportedProgram

_FIRST_LAYER = re.compile(r"(encoder\.)?layers\.0(\.|$)")
_PLUMBING = {"sym_size", "_assert_scalar", "_assert_tensor_metadata"}


def first_layer(program: ExportedProgram) -> list[str]:
    return [name for node in program.graph.nodes for name in _operator(node)]


def write_sketch(traced: list[str], lowered: ExportedProgram, file: Path) -> None:
    steps: list[tuple[str | None, list[str]]] = []
    for node in lowered.graph.nodes:
        if "executorch_call_delegate" in str(node.target):
            delegate = getattr(lowered.graph_module, node.args[0].target)
            steps.append((delegate.backend_id, first_layer(delegate.original_module)))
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
