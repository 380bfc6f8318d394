"""A .pte with one family's methods, as an engine."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reporting.backends.contract.compiled_engine import CompiledEngine
from reporting.backends.executorch.bindings import Bindings, load_bindings
from reporting.parakeet.decoders import SHARED_METHODS, decoder_type
from reporting.parakeet.tdt.decoding import SHORTCUTS
from reporting.system.cores import usable_cores
from reporting.system.errors import MissingRequirement, ReportError

_DTYPES = {5: np.float16, 6: np.float32}


def load_module(bindings: Bindings, program: Path, data: Path | None, threads: int, traced: bool = False) -> Any:
    """Delegates keep the thread pool that they were loaded with, so it is sized first, and only once."""
    if bindings.module._threadpool_get_thread_count() != threads:
        bindings.module._unsafe_reset_threadpool(threads)
    return bindings.module._load_for_executorch(str(program), data and str(data), enable_etdump=traced)


class ProgramEngine(CompiledEngine):
    def __init__(
        self,
        bindings: Bindings,
        program: Path,
        data: Path | None = None,
        threads: int | None = None,
        traced: bool = False,
    ) -> None:
        threads = threads or len(usable_cores())
        self.module = load_module(bindings, program, data, threads, traced)
        self._tensor, self._run = bindings.to_tensor, self.module.run_method
        self._name = program.name
        decoder = decoder_type(self.module.method_names(), program.name)
        for name in (*SHARED_METHODS, *decoder.methods):
            # The bindings load a method at its first call. A call without inputs does only that, and is then refused.
            with suppress(RuntimeError):
                self._run(name, [])
        super().__init__(decoder, bindings.versions | {"threads": str(threads)})
        if decoder in SHORTCUTS:
            self.versions["decoding by"] = " and ".join(decoder.methods)

    @classmethod
    def open(cls, program: Path, threads: int | None = None, library: Path | None = None) -> Self:
        """From a shipped folder."""
        bindings, shipped = load_bindings(library), json.loads(program.with_name("decoding.json").read_bytes())
        if missing := sorted(set(shipped["delegates"]) - set(bindings.backends)):
            raise MissingRequirement(
                f"This ExecuTorch has no {' or '.join(missing)}. README.md names the runtime that this program needs."
            )
        return cls(bindings, program, shipped["weights"] and program.with_name(shipped["weights"]), threads)

    def offers(self, method: str) -> bool:
        return method in self.module.method_names()

    def constant(self, name: str) -> int:
        if name not in self.module.method_names():
            raise ReportError(f"{self._name} is not a Parakeet program: it has no method {name}.")
        return int(self._run(name, [])[0])

    def zeros(self, method: str, index: int) -> NDArray[Any]:
        meta = self.module.method_meta(method).input_tensor_meta(index)
        if meta.dtype() not in _DTYPES:
            raise ReportError(f"{self._name} is neither fp32 nor fp16. Run it with upstream's binaries.")
        return np.zeros(meta.sizes(), _DTYPES[meta.dtype()])
