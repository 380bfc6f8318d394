"""What the backends that run inside ExecuTorch have in common."""

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.options import EXPORTED_HERE, GRAPH, Option
from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths, require_packages
from reporting.results.schema import VariantResult
from reporting.system.errors import MissingRequirement, ReportError

PROGRAM = "model.pte"
DATA_SUFFIX = ".ptd"
READY_PROGRAM = dict.fromkeys(("program", "executorch", "runtime"), Option())
OPTIONS = GRAPH | READY_PROGRAM | {"stamp": Option(), "export_python": Option(only=(EXPORTED_HERE,))}
# ExecuTorch's own kernels, which every runtime has, and the one delegate that can be given another backend's methods.
KERNELS = "portable"
_CPU_BACKEND, _CPU_DELEGATE = "xnnpack", "XnnpackBackend"
# Besides a program's first two methods, a diagnosis has the encoder's pieces.
_BEFORE_DECODING = ("preprocessor", "encoder", "projector", "layer_", "template_")


def is_decoding(method: str) -> bool:
    return not method.startswith(_BEFORE_DECODING)


class Delegate(Backend):
    options = OPTIONS
    export_packages: tuple[str, ...] = (
        "executorch/exir",
        "executorch/schema",
        "executorch/backends/transforms",
        "torchao/quantization",
    )
    builder = "reporting.backends.executorch.build:build_program"
    files: tuple[str, ...] = (PROGRAM, f"*{DATA_SUFFIX}")
    loader = "reporting.backends.executorch.loader:ProgramLoader"
    app_engine = "reporting.backends.executorch.engine:ProgramEngine.open"

    delegate: str | None = None
    """The name under which a runtime registers it."""
    first_release: str | None = "1.4.1"
    """The first published ExecuTorch whose runtime has it, of those that run this model."""
    remedy = "Name a runtime that has it as runtime.python or runtime.library."
    modules = "reporting.backends.contract.modules:Modules"
    """The `Modules` that arrange the model's graph for it."""
    lowering = "reporting.backends.executorch.lowering:Lowering"
    """The `Lowering` that partitions its methods."""
    stamps = True
    """An export lowers one encoder layer and copies it for the others."""
    shares_weights = False
    """Two methods with equal weights store them once."""
    computes_features = False
    """Its modules have a preprocessor without the FFT, which only the CPU has a kernel for."""
    exports_on_gpu = False
    """Its export needs a torch that can use the GPU."""
    quantized_tolerance = 0.05
    """How far rounding alone moves one quantized stage from PyTorch's simulation of it."""
    simulated_by: str | None = None
    """The backend whose quantization stands in for its own, if PyTorch cannot run that on a CPU."""

    def place(self, method: str, decoder_backend: str | None) -> str:
        """The backend that runs this method of its program."""
        if method == "preprocessor" and not self.computes_features:
            return _CPU_BACKEND if _CPU_BACKEND in (self.name, decoder_backend) else KERNELS
        return (decoder_backend or self.name) if is_decoding(method) else self.name

    def is_named(self, delegate: str) -> bool:
        return delegate == self.delegate

    def require_registered(self, registered: list[str], where: str) -> None:
        if self.delegate and not any(map(self.is_named, registered)):
            raise MissingRequirement(f"{where} has no {self.delegate}. {self.remedy}")

    def check_runtime(self, checker: RuntimeChecker, runtime: RuntimePaths, api: str) -> str:
        require_packages(self.title, self.packages)
        where, registered = checker.describe(runtime)
        if registered is not None:
            self.require_registered(registered, where)
        return where

    def check(self, variant: VariantResult, max_seconds: float) -> list[str]:
        methods = {method.name: set(method.delegates) for method in variant.export.methods} if variant.export else {}
        if "encoder" in methods:
            found = methods["encoder"]
            foreign = {name for each in methods.values() for name in each if not self.is_named(name)} - {_CPU_DELEGATE}
            if (not any(map(self.is_named, found)) if self.delegate else found) or foreign:
                runs_on = ", ".join(sorted(found | foreign)) or "the portable CPU kernels"
                raise ReportError(f"The program runs on {runs_on}, so it cannot be measured as {self.name}.")
        return []


class Unlisted(Delegate):
    """A backend that nothing here describes: that of a stored result from elsewhere, or of a ready program."""

    precisions = ("fp32", "fp16", "8da4w", "8da8w", "4w", "8w", "int8")
    options = READY_PROGRAM

    def __init__(self, name: str) -> None:
        self.name = self.title = self.api = name
        self.delegate = f"backend named {name}"

    def is_named(self, delegate: str) -> bool:
        """`qnn` and `qnnbackend` both name QnnBackend."""
        return delegate.lower() in (self.name, f"{self.name}backend")
