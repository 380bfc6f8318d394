"""Opens the engine in a worker, which has no decoding.json to name the kind of device."""

from pathlib import Path
from typing import Any

from reporting.backends.contract.job import Job, Loader
from reporting.backends.ggml.engine import GgmlEngine, import_ggml


class GgmlLoader(Loader):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        import_ggml(job.api)

    def load(self, threads: int | None) -> Any:
        return GgmlEngine(Path(str(self.job.program)), self.job.api, threads)
