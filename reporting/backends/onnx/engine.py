"""An ONNX Runtime session for each method, as an engine."""

import json
import platform
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from reporting.backends.contract.compiled_engine import CompiledEngine
from reporting.backends.contract.loader import Loader
from reporting.backends.devices.machine import usable_cores
from reporting.backends.onnx import CONSTANTS, PROVIDER
from reporting.parakeet.families import family_of_program


def session_options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    # On x86 without VNNI, the default int8 kernel saturates and ruins the words. Elsewhere this changes nothing.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return options


class OnnxEngine(CompiledEngine):
    def __init__(self, folder: Path, threads: int) -> None:
        # With a pool each, one session's threads would spin on the cores that the next session needs.
        onnxruntime.set_global_thread_pool_sizes(threads, 1)
        options = session_options()
        options.use_per_session_threads = False
        self._sessions = {
            file.stem: onnxruntime.InferenceSession(file, options, providers=[PROVIDER])
            for file in folder.glob("*.onnx")
        }
        self._inputs = {name: [each.name for each in session.get_inputs()] for name, session in self._sessions.items()}
        self._constants = json.loads((folder / CONSTANTS).read_bytes())
        self._run, self._tensor = self._run_session, np.asarray
        versions = {"python": platform.python_version(), "onnxruntime": onnxruntime.__version__}
        family = family_of_program([*self._sessions, *self._constants], folder)
        super().__init__(family, versions | {"threads": str(threads)})

    def constant(self, name: str) -> int:
        return int(self._constants[name])

    def zeros(self, method: str, index: int) -> NDArray[Any]:
        return np.zeros(self._sessions[method].get_inputs()[index].shape, np.float32)

    def _run_session(self, method: str, inputs: Sequence[Any]) -> Any:
        return self._sessions[method].run(None, dict(zip(self._inputs[method], inputs, strict=True)))


class OnnxLoader(Loader):
    def load(self, threads: int | None) -> OnnxEngine:
        return OnnxEngine(Path(str(self.job.program)).parent, threads or len(usable_cores()))
