"""One inference under ExecuTorch's event tracer."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reporting.engine.bindings import Bindings
from reporting.engine.inference import infer
from reporting.engine.program import ProgramEngine
from reporting.errors import ReportError


def trace_inference(
    bindings: Bindings, program: Path, data: Path | None, audio: NDArray[np.float32], decode: bool, etdump: Path
) -> None:
    """Writing the dump also empties it, so the second one holds a warm inference and nothing else."""
    engine = ProgramEngine(bindings, program, data, bindings.module._threadpool_get_thread_count(), traced=True)
    try:
        for _ in range(2 * engine.module.has_etdump()):
            infer(engine, audio, decode)
            engine.module.write_etdump_result_to_file(str(etdump))
    except RuntimeError as error:
        raise ReportError(f"The traced inference failed: {error}") from error
    if not etdump.is_file():
        raise ReportError("This ExecuTorch runtime was built without the event tracer.")
