"""Opens a .pte in a worker, and traces it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reporting.backends.contract.job import Job, Loader
from reporting.backends.executorch.bindings import load_bindings
from reporting.backends.executorch.engine import ProgramEngine
from reporting.backends.registry import delegate_named
from reporting.parakeet.inference import infer
from reporting.system.errors import ReportError


class ProgramLoader(Loader):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.bindings = load_bindings(Path(job.runtime.library) if job.runtime.library else None)
        delegate_named(job.backend).require_registered(self.bindings.backends, "The worker's ExecuTorch")
        self.files = Path(str(job.program)), Path(job.data) if job.data else None

    def load(self, threads: int | None) -> ProgramEngine:
        return ProgramEngine(self.bindings, *self.files, threads)

    def trace(self, audio: NDArray[np.float32], decode: bool, etdump: Path) -> None:
        """Writing the dump also empties it, so the second one holds a warm inference and nothing else."""
        threads = self.bindings.module._threadpool_get_thread_count()
        engine = ProgramEngine(self.bindings, *self.files, threads, traced=True)
        try:
            for _ in range(2 * engine.module.has_etdump()):
                infer(engine, audio, decode)
                engine.module.write_etdump_result_to_file(str(etdump))
        except RuntimeError as error:
            raise ReportError(f"The traced inference failed: {error}") from error
        if not etdump.is_file():
            raise ReportError("This ExecuTorch runtime was built without the event tracer.")
