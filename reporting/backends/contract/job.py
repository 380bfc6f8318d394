"""One variant as a worker needs it, in plain data that a bundle can carry, and how its engine is opened."""

from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.backends.contract.runtime import RuntimePaths, require_packages
from reporting.backends.registry import api_of, backend_named, load_part, module_of
from reporting.parakeet.inference import Engine
from reporting.system.errors import ReportError


@dataclass(kw_only=True)
class Job:
    """An exported variant has a program, and the reference a model folder."""

    name: str
    backend: str
    precision: str
    api: str = ""
    """The kind of device that it runs on. By default, its backend's."""
    runtime: RuntimePaths = field(default_factory=RuntimePaths)
    program: str | None = None
    data: str | None = None
    """The .ptd with a program's weights."""
    companions: list[str] = field(default_factory=list)
    """Further files, which the engine expects beside the program under their own names."""
    model_folder: str | None = None
    recipe: dict[str, Any] | None = None
    """What a simulation makes of that model."""
    weights: str = ""
    """The model's fingerprint. Variants that share it share a reference."""
    leads: bool = False
    """It is that reference: the others' divergence is measured at the steps that it took."""
    tokenizer: str | None = None
    """Where it is not the plan's."""

    def __post_init__(self) -> None:
        self.api = self.api or api_of(self.backend, {})


class Loader:
    """Construction imports everything, so that `load` times the model alone."""

    def __init__(self, job: Job) -> None:
        self.job, self._backend = job, backend_named(job.backend)
        import_module(module_of(self._backend, self._backend.app_engine or "."))

    def load(self, threads: int | None) -> Engine:
        engine: Engine = load_part(self._backend, str(self._backend.app_engine))(
            Path(str(self.job.program)), threads, None
        )
        return engine

    def trace(self, audio: NDArray[np.float32], decode: bool, etdump: Path) -> None:
        """Writes the ETDump of one warm inference, or raises ReportError with the reason why there is none."""
        raise ReportError(f"{backend_named(self.job.backend).title} has no ExecuTorch event tracer.")


def loader_for(job: Job) -> Loader:
    backend = backend_named(job.backend)
    require_packages(backend.title, backend.packages)
    loader: Loader = load_part(backend, backend.loader)(job)
    return loader
