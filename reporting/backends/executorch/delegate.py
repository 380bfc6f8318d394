"""What the backends that run inside ExecuTorch have in common."""

from collections.abc import Mapping
from typing import Any

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths
from reporting.results.schema import VariantResult
from reporting.system.errors import MissingRequirement

PROGRAM = "model.pte"
DATA_SUFFIX = ".ptd"
# ExecuTorch's own kernels, which every runtime has, and the one delegate that can be given another backend's methods.
KERNELS = "portable"
_CPU_BACKEND, _CPU_DELEGATE = "xnnpack", "XnnpackBackend"
QUANTIZATION = ("group_size", "quantize", "keep_float", "bits")
# For backends that store symmetric integers with a scale for each group.
OWN_ROUNDING = ("calibrated", "rounding")


class Delegate(Backend):
    delegate: str | None = None
    """The name under which a runtime registers it."""
    remedy = "Name a runtime that has it as runtime.python or runtime.library."
    first_release: str | None = "1.4.1"
    """The first published ExecuTorch whose runtime has it, of those that run this model."""
    exports_on_gpu = False
    """Its export needs a torch that can use the GPU."""
    lowering = "reporting.backends.executorch.lowering:Lowering"
    """The `Lowering` that partitions its methods."""
    computes_features = False
    """Its modules have a preprocessor without the FFT, which only the CPU has a kernel for."""
    decoding_methods: tuple[str, ...] = ("decoder_step", "joint")
    """The methods that follow `decoder_backend`."""
    data_names: tuple[str, ...] = ()
    """Where a ready program's weights may be, besides the .ptd of the same name."""
    quantized_tolerance = 0.05
    """How far rounding alone moves one quantized stage from PyTorch's simulation of it."""
    simulated_by: str | None = None
    """The backend whose quantization stands in for its own, if PyTorch cannot run that on a CPU."""

    options: tuple[str, ...] = (
        "embedding",
        "graph",
        "edit",
        "stamp",
        "program",
        "export_python",
        "executorch",
        "runtime",
    )
    loader = "reporting.backends.executorch.loader:ProgramLoader"
    builder = "reporting.backends.executorch.build:build_program"
    files = (PROGRAM, f"*{DATA_SUFFIX}")
    sources: tuple[str, ...] = (
        "executorch/exir",
        "executorch/schema",
        "executorch/backends/transforms",
        "torchao/quantization",
    )
    stamps = True

    def place(self, method: str, decoder_backend: str | None) -> str:
        if method == "preprocessor" and not self.computes_features:
            return _CPU_BACKEND if _CPU_BACKEND in (self.name, decoder_backend) else KERNELS
        return (decoder_backend or self.name) if method in self.decoding_methods else self.name

    def is_named(self, delegate: str) -> bool:
        return delegate == self.delegate

    def require_registered(self, registered: list[str], where: str) -> None:
        if self.delegate and not any(map(self.is_named, registered)):
            raise MissingRequirement(f"{where} has no {self.delegate}. {self.remedy}")

    def check_runtime(self, checker: RuntimeChecker, runtime: RuntimePaths, options: Mapping[str, Any]) -> str:
        self.require_packages()
        where, registered = checker.describe(runtime)
        if registered is not None:
            self.require_registered(registered, where)
        return where

    def check_export(self, variant: VariantResult) -> None:
        methods = {method.name: set(method.delegates) for method in variant.export.methods} if variant.export else {}
        if "encoder" not in methods:
            return
        found = methods["encoder"]
        foreign = {name for names in methods.values() for name in names if not self.is_named(name)} - {_CPU_DELEGATE}
        if (not any(map(self.is_named, found)) if self.delegate else found) or foreign:
            runs_on = ", ".join(sorted(found | foreign)) or "the portable CPU kernels"
            variant.fail(f"The program runs on {runs_on}, so it cannot be measured as {self.name}.")
