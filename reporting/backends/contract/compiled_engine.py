"""An engine over an export's methods, whichever runtime has compiled them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.decoding import Decoder, Program


class CompiledEngine(ABC):
    _run: Callable[[str, Sequence[Any]], Any]
    """Calls a method by name. A subclass sets it, and `_tensor`, before it calls this constructor."""
    _tensor: Callable[[NDArray[Any]], Any]
    """The runtime's own kind of tensor, sharing the array's memory."""

    def __init__(self, decoder: Callable[[Program], Decoder], versions: dict[str, str]) -> None:
        self.versions, self.busy_s = versions, 0.0
        self.decoder = decoder(self)

    @abstractmethod
    def constant(self, name: str) -> int: ...

    @abstractmethod
    def zeros(self, method: str, index: int) -> NDArray[Any]:
        """In the shape and type of one of a method's inputs."""

    def offers(self, method: str) -> bool:
        """Whether it has a method that its family does not require."""
        return False

    def tensor(self, array: NDArray[Any]) -> Any:
        return self._tensor(array)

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
