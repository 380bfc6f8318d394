"""An ONNX Runtime session for each method, as an engine."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.backends.contract.compiled_engine import CompiledEngine
from reporting.backends.onnx.runtime import CONSTANTS, PROVIDER, SATURATION_PROBE, onnxruntime
from reporting.parakeet.decoders import decoder_type
from reporting.system.cores import usable_cores

_EXACT_INT8 = "session.x64quantprecision"


@cache
def start_threads(count: int) -> None:
    """One pool for the process. With a pool each, one session's threads would spin on the cores that the next needs."""
    onnxruntime.set_global_thread_pool_sizes(count, 1)


def session_options(exact_int8: bool = False) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.use_per_session_threads = False
    options.add_session_config_entry(_EXACT_INT8, str(int(exact_int8)))
    return options


def saturates(probe: Path, exact_int8: bool = False) -> bool:
    """On x86 without VNNI, the fast int8 kernel adds pairs of products in 16 bits, which ruins the words."""
    session = onnxruntime.InferenceSession(probe, session_options(exact_int8), [PROVIDER])
    width = session.get_inputs()[0].shape[1]
    # One row may take another kernel than many.
    products = (session.run(None, {"x": np.full((rows, width), 255, np.uint8)})[0] for rows in (1, width))
    return any((product != width * 255 * 127).any() for product in products)


class OnnxEngine(CompiledEngine):
    def __init__(self, folder: Path, threads: int | None) -> None:
        start_threads(threads := threads or len(usable_cores()))
        versions = {"onnxruntime": onnxruntime.__version__}
        self._exact_int8 = False
        if (probe := folder / SATURATION_PROBE).exists():
            # The exact kernel takes twice as long, so it is for the machines that need it.
            self._exact_int8 = saturates(probe)
            versions[_EXACT_INT8] = str(int(self._exact_int8))
        self._sessions = {file.stem: self._open(file) for file in folder.glob("*.onnx")}
        self._inputs = {name: [each.name for each in session.get_inputs()] for name, session in self._sessions.items()}
        self._constants = json.loads((folder / CONSTANTS).read_bytes())
        self._run, self._tensor = self._run_session, np.asarray
        super().__init__(
            decoder_type([*self._sessions, *self._constants], folder), versions | {"threads": str(threads)}
        )

    def constant(self, name: str) -> int:
        return int(self._constants[name])

    def zeros(self, method: str, index: int) -> NDArray[Any]:
        return np.zeros(self._sessions[method].get_inputs()[index].shape, np.float32)

    def _open(self, file: Path) -> onnxruntime.InferenceSession:
        return onnxruntime.InferenceSession(file, session_options(self._exact_int8), [PROVIDER])

    def _run_session(self, method: str, inputs: Sequence[Any]) -> Any:
        return self._sessions[method].run(None, dict(zip(self._inputs[method], inputs, strict=True)))


def open_engine(program: Path, threads: int | None = None, library: Path | None = None) -> OnnxEngine:
    return OnnxEngine(program.parent, threads)
