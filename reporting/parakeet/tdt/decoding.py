"""Greedy token-and-duration decoding, with the rules of upstream's runner."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reporting.parakeet.decoding import LOGITS, Program, Steps, Token
from reporting.system.errors import ReportError

DURATIONS = (0, 1, 2, 3, 4)
MAX_SYMBOLS_PER_FRAME = 10
# `decode_clip` returns how often its kernel's programs met, how many tokens it found, and three numbers for each.
HEADER = 2
ABANDONED = 2**30


class Transducer(ABC):
    """The decoder and the joint. It keeps the frames and the decoder's state in its own kind of tensor."""

    blank: int
    choices: list[Token]
    """Those of the last `decode`, blanks included."""

    @abstractmethod
    def start(self, frames: NDArray[Any]) -> None:
        """Takes a clip's frames, and clears the decoder's state."""

    @abstractmethod
    def advance(self, token: int) -> None: ...

    @abstractmethod
    def choose(self, frame: int) -> tuple[int, int]:
        """The best token and duration index at this frame."""

    @abstractmethod
    def state_is_finite(self) -> bool: ...

    def decode(self, frames: NDArray[Any]) -> list[Token]:
        self.choices = _greedy(self, frames)
        return [token for token in self.choices if token.id != self.blank]

    def follow(self, frames: NDArray[Any], steps: Steps | None = None) -> tuple[Steps, NDArray[Any]] | None:
        steps = steps or [(choice.start, choice.id) for choice in self.choices]
        logits = self.logits_along(frames, steps)
        return None if logits is None else (steps, logits[:, : self.blank + 1])

    def logits_along(self, frames: NDArray[Any], steps: Steps) -> NDArray[Any] | None:
        """The joint's outputs at each step."""
        return None


class ProgramTransducer(Transducer):
    methods: tuple[str, ...] = ("decoder_step", "joint")
    """Those that its `decode` calls."""

    def __init__(self, program: Program) -> None:
        self._call, self._tensor, self.blank = program.call, program.tensor, program.constant("blank_id")
        self._zeros = self._tensor(program.zeros("decoder_step", 1))
        self._has_logits = program.offers("joint" + LOGITS)
        self._token_array = np.zeros((1, 1), np.int64)
        self._token = self._tensor(self._token_array)

    def start(self, frames: NDArray[Any]) -> None:
        self._frames = np.ascontiguousarray(frames).reshape(-1, 1, 1, frames.shape[2])
        self._h = self._c = self._zeros

    def advance(self, token: int) -> None:
        self._token_array[0, 0] = token
        self.prediction, self._h, self._c = self._call("decoder_step", self._token, self._h, self._c)

    def choose(self, frame: int) -> tuple[int, int]:
        token, duration = self._call("joint", self._tensor(self._frames[frame]), self.prediction)
        return np.asarray(token).item(), np.asarray(duration).item()

    def logits_along(self, frames: NDArray[Any], steps: Steps) -> NDArray[Any] | None:
        if not self._has_logits:
            return None
        self.start(frames)
        self.advance(self.blank)
        rows = []
        for frame, token in steps:
            (logits,) = self._call("joint" + LOGITS, self._tensor(self._frames[frame]), self.prediction)
            rows.append(np.asarray(logits).flatten())
            if token != self.blank:
                self.advance(token)
        return np.stack(rows)

    def state_is_finite(self) -> bool:
        # A non-finite value never leaves the cell state, so the last step speaks for all.
        return all(np.isfinite(np.asarray(tensor)).all() for tensor in (self.prediction, self._c))


def _greedy(transducer: Transducer, frames: NDArray[Any]) -> list[Token]:
    """Every choice, blanks included."""
    transducer.start(frames)
    transducer.advance(transducer.blank)
    choices = []
    frame = emitted_here = 0
    while frame < frames.shape[1]:
        token, duration_index = transducer.choose(frame)
        duration = DURATIONS[duration_index]
        choices.append(Token(token, frame, frame + max(duration, 1)))
        if token != transducer.blank:
            transducer.advance(token)
            emitted_here += 1
        if duration or token == transducer.blank or emitted_here == MAX_SYMBOLS_PER_FRAME:
            frame += max(duration, 1)
            emitted_here = 0
    return choices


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


class Stepwise(ProgramTransducer):
    """Makes one call for each choice, since it advances only once the next frame is known, together with the joint."""

    methods = ("step", "joint" + LOGITS)

    def __init__(self, program: Program) -> None:
        super().__init__(program)
        self._plain = ProgramTransducer(program)

    def logits_along(self, frames: NDArray[Any], steps: Steps) -> NDArray[Any] | None:
        return self._plain.logits_along(frames, steps)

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


SHORTCUTS = (WholeClip, Stepwise)
"""For programs with extra methods, which need fewer calls than the ones that upstream's runner knows."""
