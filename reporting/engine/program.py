"""A .pte that keeps upstream's method contract, as an engine."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from reporting.device.machine import usable_cores
from reporting.engine.bindings import Bindings
from reporting.engine.compiled import METHODS, CompiledEngine
from reporting.errors import ReportError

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
        if missing := [name for name in (*METHODS, "blank_id") if name not in self.module.method_names()]:
            raise ReportError(f"{program.name} is not a Parakeet program: it has no method {', '.join(missing)}.")
        for name in METHODS:
            # The bindings load a method at its first call. A call without inputs does only that, and is then refused.
            with suppress(RuntimeError):
                self._run(name, [])
        state = self.module.method_meta("decoder_step").input_tensor_meta(1)
        if state.dtype() not in _DTYPES:
            raise ReportError(f"{program.name} is neither fp32 nor fp16. Run it with upstream's binaries.")
        versions = bindings.versions | {"threads": str(threads)}
        super().__init__(int(self._run("blank_id", [])[0]), np.zeros(state.sizes(), _DTYPES[state.dtype()]), versions)
