"""Hands each method to AOTInductor."""

from typing import Any

from torch.export import ExportedProgram

from reporting.backends.cuda import inductor
from reporting.export.lowering import Lowering
from reporting.export.signature import Signature


class CudaLowering(Lowering):
    device = "cuda"
    compiling = staticmethod(inductor.compiling)

    def trace(self, method: str, signature: Signature) -> ExportedProgram:
        """The backend stores the weights of all methods by name in one file, so no two may share a name."""
        return signature.trace(self.device, prefix=method)

    def partitioners(self, method: str) -> list[Any]:
        from executorch.backends.cuda.cuda_backend import CudaBackend
        from executorch.backends.cuda.cuda_partitioner import CudaPartitioner

        return [CudaPartitioner([CudaBackend.generate_method_name_compile_spec(method)])]
