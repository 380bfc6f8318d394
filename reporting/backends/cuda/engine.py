"""Decodes a whole clip in one call."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.backends.executorch.loader import ProgramLoader
from reporting.backends.executorch.shortcuts import Shortcut, ShortcutEngine
from reporting.system.errors import ReportError

# The `decode` method's first output holds how often its programs met, how many tokens it found, and those tokens.
HEADER = 2
ABANDONED = 2**30


class WholeClip(Shortcut):
    methods = ("decode",)

    def decode(self, frames: NDArray[Any]) -> list[int]:
        decoded, self._state = map(np.asarray, self._call("decode", self._tensor(np.ascontiguousarray(frames))))
        arrivals, count = decoded[:HEADER]
        if arrivals >= ABANDONED:
            raise ReportError(
                "The decoding kernel did not get as many multiprocessors at once as the GPU that exported it has. "
                "Export on this GPU, or set `graph: plain`."
            )
        tokens: list[int] = decoded[HEADER : HEADER + count].tolist()
        return tokens

    def state_is_finite(self) -> bool:
        return bool(np.isfinite(self._state).all())


class CudaEngine(ShortcutEngine):
    shortcut = WholeClip


class CudaLoader(ProgramLoader):
    engine = CudaEngine
