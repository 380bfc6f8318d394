"""ExecuTorch's Python bindings, across the releases that return torch tensors and those that need numpy alone."""

import ctypes
import hashlib
import importlib
import importlib.metadata
import importlib.util
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from reporting.system.errors import MissingRequirement

_CORE = "lib/libexecutorch.*"
_PACKAGE = "executorch.extension.pybindings"


@dataclass(frozen=True)
class Bindings:
    module: Any
    to_tensor: Callable[[NDArray[Any]], Any]
    versions: dict[str, str]

    @property
    def backends(self) -> list[str]:
        return list(self.module._get_registered_backend_names())


def load_bindings(library: Path | None = None) -> Bindings:
    try:
        bindings = _import_bindings()
    except (ImportError, OSError) as error:
        raise MissingRequirement(
            f"This interpreter cannot load ExecuTorch's runtime: {error}. "
            "Install executorch 1.4.1 with torch 2.13, 1.5.1 with torch 2.14, or 1.6.0."
        ) from error
    if library:
        try:
            ctypes.CDLL(str(library.absolute()), mode=ctypes.RTLD_GLOBAL)
        except OSError as error:
            raise MissingRequirement(
                f"The runtime library does not load into ExecuTorch {bindings.versions['executorch']}: {error}"
            ) from error
        with library.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        bindings.versions["library"] = f"{library.name} (sha256 {digest[:12]})"
    return bindings


def describe_runtime(library: str | None = None) -> dict[str, Any]:
    bindings = load_bindings(Path(library) if library else None)
    return {"backends": bindings.backends, "versions": bindings.versions, "tracer": _has_tracer(bindings)}


def _has_tracer(bindings: Bindings) -> bool:
    """The bindings cannot be asked. A build without the tracer holds no name for the event of an operator's call."""
    extension = Path(sys.modules[bindings.module._load_for_executorch.__module__].__file__ or "")
    return any(b"OPERATOR_CALL" in file.read_bytes() for file in [extension, *extension.parents[2].glob(_CORE)])


def _import_extension() -> Any:
    if importlib.util.find_spec(f"{_PACKAGE}._portable_lib"):
        # Here the public module imports the whole exporter, whose seconds and memory are not the runtime's.
        importlib.import_module("torch")
        return importlib.import_module(f"{_PACKAGE}._portable_lib")
    with warnings.catch_warnings(action="ignore"):
        return importlib.import_module(f"{_PACKAGE}.portable_lib")


def _import_bindings() -> Bindings:
    os.environ["EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT"] = "executorch"
    versions = {}
    module = _import_extension()
    try:
        versions["executorch"] = importlib.metadata.version("executorch")
    except importlib.metadata.PackageNotFoundError:
        versions["executorch"] = "unknown"
    if hasattr(module, "ExecuTorchResult") and not module._uses_aten:
        return Bindings(module, lambda array: array, versions)

    import torch

    # These releases keep the quantized CPU kernels, which a quantized embedding needs, in a library of their own.
    kernels = importlib.util.find_spec("executorch.kernels.quantized")
    for folder in kernels.submodule_search_locations or [] if kernels else []:
        for file in Path(folder).glob("*quantized_ops_aot_lib.*"):
            torch.ops.load_library(str(file))
    return Bindings(module, torch.from_numpy, versions | {"torch": str(torch.__version__)})
