"""An engine over upstream's methods, whichever runtime has compiled them."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

METHODS = ("preprocessor", "encoder", "decoder_step", "joint")


class CompiledEngine:
    _run: Callable[[str, Sequence[Any]], Any]
    """Calls a method by name. A subclass sets it, and `_tensor`, before it calls this constructor."""
    _tensor: Callable[[NDArray[Any]], Any]
    """The runtime's own kind of tensor, sharing the array's memory."""

    def __init__(self, blank: int, empty_state: NDArray[Any], versions: dict[str, str]) -> None:
        self.blank, self.versions, self.busy_s = blank, versions, 0.0
        self._zeros = self._tensor(empty_state)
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
