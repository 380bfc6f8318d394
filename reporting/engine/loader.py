"""Opens a variant's engine in a worker."""

from abc import ABC, abstractmethod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reporting.backends.registry import backend_named, delegate_named
from reporting.engine.bindings import load_bindings
from reporting.engine.inference import Engine, infer
from reporting.engine.job import Job
from reporting.engine.program import ProgramEngine
from reporting.errors import ReportError


class Loader(ABC):
    """Construction imports everything, so that `load` times the model alone."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @abstractmethod
    def load(self, threads: int | None) -> Engine: ...

    def trace(self, audio: NDArray[np.float32], decode: bool, etdump: Path) -> None:
        """Writes the ETDump of one warm inference, or raises ReportError with the reason why there is none."""
        raise ReportError(f"{backend_named(self.job.backend).title} has no ExecuTorch event tracer.")


class ProgramLoader(Loader):
    engine: type[ProgramEngine] = ProgramEngine

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.bindings = load_bindings(Path(job.runtime.library) if job.runtime.library else None)
        delegate_named(job.backend).require_registered(self.bindings.backends, "The worker's ExecuTorch")
        self.files = Path(str(job.program)), Path(job.data) if job.data else None

    def load(self, threads: int | None) -> ProgramEngine:
        return self.engine(self.bindings, *self.files, threads)

    def trace(self, audio: NDArray[np.float32], decode: bool, etdump: Path) -> None:
        """Writing the dump also empties it, so the second one holds a warm inference and nothing else."""
        threads = self.bindings.module._threadpool_get_thread_count()
        engine = self.engine(self.bindings, *self.files, threads, traced=True)
        try:
            for _ in range(2 * engine.module.has_etdump()):
                infer(engine, audio, decode)
                engine.module.write_etdump_result_to_file(str(etdump))
        except RuntimeError as error:
            raise ReportError(f"The traced inference failed: {error}") from error
        if not etdump.is_file():
            raise ReportError("This ExecuTorch runtime was built without the event tracer.")


def loader_for(job: Job) -> Loader:
    backend = backend_named(job.backend)
    backend.require_packages()
    loader: Loader = backend.load(backend.simulator if job.recipe else backend.loader)(job)
    return loader
