"""Opens a variant's engine in a worker."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from reporting.backends.contract.job import Job
from reporting.backends.contract.runtime import require_packages
from reporting.backends.registry import backend_named, load_part
from reporting.parakeet.inference import Engine
from reporting.system.errors import ReportError


class Loader:
    """Construction imports everything, so that `load` times the model alone."""

    def __init__(self, job: Job) -> None:
        self.job, backend = job, backend_named(job.backend)
        self._open = backend.app_engine and load_part(backend, backend.app_engine)

    def load(self, threads: int | None) -> Engine:
        assert self._open and self.job.program
        engine: Engine = self._open(Path(self.job.program), threads, None)
        return engine

    def trace(self, audio: NDArray[np.float32], decode: bool, etdump: Path) -> None:
        """Writes the ETDump of one warm inference, or raises ReportError with the reason why there is none."""
        raise ReportError(f"{backend_named(self.job.backend).title} has no ExecuTorch event tracer.")


def loader_for(job: Job) -> Loader:
    backend = backend_named(job.backend)
    require_packages(backend.title, backend.packages)
    loader: Loader = load_part(backend, backend.loader)(job)
    return loader
