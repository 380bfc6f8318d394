"""Hands each method to AOTInductor."""

from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from executorch.exir.backend.compile_spec_schema import CompileSpec
from torch.export import ExportedProgram

from reporting.backends.contract.modules import Signature
from reporting.backends.cuda import inductor
from reporting.backends.executorch.lowering import Lowering


class CudaLowering(Lowering):
    device = "cuda"
    _tunes = True

    def compiling(self, folder: Path) -> AbstractContextManager[None]:
        return inductor.compiling(folder, own_kernels=self.recipe.is_tuned)

    def trace(self, method: str, signature: Signature) -> ExportedProgram:
        if fused := self.recipe.is_tuned or method == "preprocessor":
            from reporting.backends.cuda.fused import fuse

            signature = replace(signature, module=fuse(signature.module))
        # The backend stores the weights of all methods by name in one file, so no two may share a name.
        program = signature.trace(self.device, prefix=method)
        # The runtime has no cuBLAS, so a product that is left to the compiler must be tuned.
        self._tunes = not fused or any(node.target is torch.ops.aten.bmm.default for node in program.graph.nodes)
        return program

    def partitioners(self, method: str) -> list[Any]:
        from executorch.backends.cuda.cuda_backend import CudaBackend
        from executorch.backends.cuda.cuda_partitioner import CudaPartitioner

        tuning = CompileSpec("max_autotune", b"ON" if self._tunes else b"OFF")
        return [CudaPartitioner([CudaBackend.generate_method_name_compile_spec(method), tuning])]
