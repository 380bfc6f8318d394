"""One inference under ExecuTorch's event tracer."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reporting.errors import ReportError
from reporting.runtime.bindings import Bindings
from reporting.runtime.inference import infer
from reporting.runtime.program import ProgramEngine

TRACED_INFERENCES = 2


def trace_inference(
    bindings: Bindings, program: Path, data: Path | None, audio: NDArray[np.float32], decode: bool, etdump: Path
) -> None:
    """The dump also holds a first inference, which warms the caches and which readers skip."""
    engine = ProgramEngine(bindings, program, data, bindings.module._threadpool_get_thread_count(), traced=True)
    for _ in range(TRACED_INFERENCES):
        infer(engine, audio, decode)
    if engine.module.has_etdump():
        engine.module.write_etdump_result_to_file(str(etdump))
    if not etdump.is_file():
        raise ReportError("This ExecuTorch runtime was built without the event tracer.")
