"""A .pte that keeps upstream's method contract, as an engine."""

from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.device.machine import usable_cores
from reporting.engine.bindings import Bindings
from reporting.errors import ReportError

METHODS = ("preprocessor", "encoder", "decoder_step", "joint")
_DTYPES = {5: np.float16, 6: np.float32}


def load_module(bindings: Bindings, program: Path, data: Path | None, threads: int, traced: bool = False) -> Any:
    """Delegates keep the thread pool that they were loaded with, so it is sized first, and only once."""
    if bindings.module._threadpool_get_thread_count() != threads:
        bindings.module._unsafe_reset_threadpool(threads)
    return bindings.module._load_for_executorch(str(program), data and str(data), enable_etdump=traced)


class ProgramEngine:
    def __init__(
        self,
        bindings: Bindings,
        program: Path,
        data: Path | None = None,
        threads: int | None = None,
        traced: bool = False,
    ) -> None:
        threads = threads or len(usable_cores())
        self.module = load_module(bindings, program, data, threads, traced)
        self.versions = bindings.versions | {"threads": str(threads)}
        self.busy_s = 0.0
        self._tensor = bindings.to_tensor
        self._run = self.module.run_method
        if missing := [name for name in (*METHODS, "blank_id") if name not in self.module.method_names()]:
            raise ReportError(f"{program.name} is not a Parakeet program: it has no method {', '.join(missing)}.")
        for name in METHODS:
            # The bindings load a method at its first call. A call without inputs does only that, and is then refused.
            with suppress(RuntimeError):
                self._run(name, [])
        self.blank = int(self._run("blank_id", [])[0])
        state = self.module.method_meta("decoder_step").input_tensor_meta(1)
        if state.dtype() not in _DTYPES:
            raise ReportError(f"{program.name} is neither fp32 nor fp16. Run it with upstream's binaries.")
        self._zeros = self._tensor(np.zeros(state.sizes(), _DTYPES[state.dtype()]))
        self._token_array = np.zeros((1, 1), np.int64)
        self._token = self._tensor(self._token_array)

    def call(self, method: str, *inputs: Any) -> Any:
        start = perf_counter()
        outputs = self._run(method, inputs)
        self.busy_s += perf_counter() - start
        return outputs

    def preprocess(self, audio: NDArray[np.float32]) -> Any:
        return self.call("preprocessor", self._tensor(audio), self._tensor(np.array([len(audio)], np.int64)))

    def encode(self, features: Any) -> NDArray[Any]:
        frames, length = self.call("encoder", *features)
        return np.asarray(frames)[:, : np.asarray(length).item()]

    def start(self, frames: NDArray[Any]) -> None:
        self._frames = np.ascontiguousarray(frames).reshape(-1, 1, 1, frames.shape[2])
        self._h = self._c = self._zeros

    def advance(self, token: int) -> None:
        self._token_array[0, 0] = token
        self.prediction, self._h, self._c = self.call("decoder_step", self._token, self._h, self._c)

    def choose(self, frame: int) -> tuple[int, int]:
        token, duration = self.call("joint", self._tensor(self._frames[frame]), self.prediction)
        return np.asarray(token).item(), np.asarray(duration).item()

    def state_is_finite(self) -> bool:
        # A non-finite value never leaves the cell state, so the last step speaks for all.
        return all(np.isfinite(np.asarray(tensor)).all() for tensor in (self.prediction, self._c))
