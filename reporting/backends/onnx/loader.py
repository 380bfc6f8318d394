"""Opens the engine in a worker."""

from pathlib import Path

from reporting.backends.contract.loader import Loader
from reporting.backends.onnx.engine import OnnxEngine, open_engine


class OnnxLoader(Loader):
    def load(self, threads: int | None) -> OnnxEngine:
        return open_engine(Path(str(self.job.program)), threads)
