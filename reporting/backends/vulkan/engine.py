"""Decodes with one call for each choice, where upstream's methods need two for each token."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.backends.executorch.loader import ProgramLoader
from reporting.backends.executorch.shortcuts import Shortcut, ShortcutEngine
from reporting.parakeet.decoding import Program
from reporting.parakeet.tdt.decoding import DURATIONS, ProgramTransducer


class _Lazy(ProgramTransducer):
    """Advances only when the next frame is known, in the same call as the joint."""

    def advance(self, token: int) -> None:
        self._token_array[0, 0], self._waiting = token, True

    def choose(self, frame: int) -> tuple[int, int]:
        here = self._tensor(self._frames[frame])
        if self._waiting:
            self.prediction, self._h, self._c, output = self._call("step", self._token, self._h, self._c, here)
            self._waiting = False
        else:
            (output,) = self._call("joint_logits", here, self.prediction)
        logits, tokens = np.asarray(output, np.float32).ravel(), self.blank + 1
        return int(logits[:tokens].argmax()), int(logits[tokens : tokens + len(DURATIONS)].argmax())


class Stepwise(Shortcut):
    methods = ("step", "joint_logits")

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._lazy = _Lazy(program)

    def decode(self, frames: NDArray[Any]) -> list[int]:
        return self._lazy.decode(frames)

    def state_is_finite(self) -> bool:
        return self._lazy.state_is_finite()


class VulkanEngine(ShortcutEngine):
    shortcut = Stepwise


class VulkanLoader(ProgramLoader):
    engine = VulkanEngine
