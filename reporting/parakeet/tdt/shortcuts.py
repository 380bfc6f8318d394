"""Decoders for programs with extra methods, which need fewer calls than the ones that upstream's runner knows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.decoding import LOGITS, Program, Token
from reporting.parakeet.tdt.decoding import DURATIONS, ProgramTransducer
from reporting.system.errors import ReportError

# `decode_clip` returns how often its kernel's programs met, how many tokens it found, and three numbers for each.
HEADER = 2
ABANDONED = 2**30


class WholeClip(ProgramTransducer):
    """Decodes a clip in one call."""

    methods = ("decode_clip",)

    def decode(self, frames: NDArray[Any]) -> list[Token]:
        decoded, self._state = map(np.asarray, self._call("decode_clip", self._tensor(np.ascontiguousarray(frames))))
        arrivals, count = decoded[:HEADER]
        if arrivals >= ABANDONED:
            raise ReportError(
                "The decoding kernel did not get as many multiprocessors at once as the GPU that exported it has. "
                "Export on this GPU, or set `graph: plain`."
            )
        self.choices = [Token(*row) for row in decoded[HEADER : HEADER + 3 * count].reshape(-1, 3).tolist()]
        return self.choices

    def state_is_finite(self) -> bool:
        return bool(np.isfinite(self._state).all())


class _Deferring(ProgramTransducer):
    """Advances only when the next frame is known, in the same call as the joint."""

    def advance(self, token: int) -> None:
        self._token_array[0, 0], self._waiting = token, True

    def choose(self, frame: int) -> tuple[int, int]:
        here = self._tensor(self._frames[frame])
        if self._waiting:
            self.prediction, self._h, self._c, output = self._call("step", self._token, self._h, self._c, here)
            self._waiting = False
        else:
            (output,) = self._call("joint" + LOGITS, here, self.prediction)
        logits, tokens = np.asarray(output, np.float32).ravel(), self.blank + 1
        return int(logits[:tokens].argmax()), int(logits[tokens : tokens + len(DURATIONS)].argmax())


class Stepwise(ProgramTransducer):
    """Decodes with one call for each choice, where upstream's methods need two for each token."""

    methods = ("step", "joint" + LOGITS)

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._deferring = _Deferring(program)

    def decode(self, frames: NDArray[Any]) -> list[Token]:
        tokens, self.choices = self._deferring.decode(frames), self._deferring.choices
        return tokens

    def state_is_finite(self) -> bool:
        return self._deferring.state_is_finite()


SHORTCUTS = (WholeClip, Stepwise)
