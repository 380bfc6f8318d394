"""Compiles the CUDA kernels with no GPU: `compile_kernels.py MODEL PRECISION:CAPABILITY...`

It prints each kernel's shared memory as JSON. It is a script, since torch must find Triton when it is first imported.
"""

import json
import sys
from pathlib import Path
from unittest.mock import patch

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from reporting.backends.contract import methods as contract
from reporting.backends.contract.modules import Modules
from reporting.backends.contract.recipe import Recipe
from reporting.backends.cuda.fused import fuse

POINTERS = {torch.float32: "*fp32", torch.float16: "*fp16", torch.int32: "*i32"}


def launches(folder, precision):
    """A launch of each kernel with each size of tile: the kernel, its types, its constants and its options."""
    found = {}

    def note(kernel, *arguments, grid, warmup, **named):
        given = dict(zip(kernel.arg_names, arguments, strict=False))
        types = {name: POINTERS[value.dtype] if torch.is_tensor(value) else "i32" for name, value in given.items()}
        constants = {name: named.pop(name) for name in kernel.arg_names if name not in given}
        found[kernel.fn, constants.get("COLUMNS")] = kernel, types, constants, named

    modules = Modules(folder, Recipe(backend="cuda", precision=precision, max_seconds=1))
    methods = contract.methods(modules, [modules.layer(0)])
    with patch.object(triton.JITFunction, "run", note):
        for name in ("encoder", "decode_clip"):
            fuse(methods[name].module)(*methods[name].inputs)
    return found.values()


def shared_bytes(kernel, types, constants, options, capability):
    # torch aligns its tensors, and Triton loads them ahead, through shared memory, only where it knows that.
    aligned = {(index,): [["tt.divisibility", 16]] for index, kind in enumerate(types.values()) if kind[0] == "*"}
    source = ASTSource(kernel, types | dict.fromkeys(constants, "constexpr"), constants, aligned)
    compiled = triton.compile(source, target=GPUTarget("cuda", capability, 32), options=options)
    assert compiled.asm["cubin"]
    return compiled.metadata.shared


if __name__ == "__main__":
    rows = []
    for target in sys.argv[2:]:
        precision, capability = target.split(":")
        for launch in launches(Path(sys.argv[1]), precision):
            rows.append([int(capability), launch[0].fn.__name__, shared_bytes(*launch, int(capability))])
    print(json.dumps(rows))
