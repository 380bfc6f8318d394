"""Greedy token-and-duration decoding, with the rules of upstream's runner."""

from typing import Any, Protocol

from numpy.typing import NDArray

DURATIONS = (0, 1, 2, 3, 4)
MAX_SYMBOLS_PER_FRAME = 10


class Transducer(Protocol):
    """The decoder and the joint. It keeps the frames and the decoder's state in its own kind of tensor."""

    blank: int

    def start(self, frames: NDArray[Any]) -> None:
        """Takes a clip's frames, and clears the decoder's state."""

    def advance(self, token: int) -> None: ...

    def choose(self, frame: int) -> tuple[int, int]:
        """The best token and duration index at this frame."""

    def state_is_finite(self) -> bool: ...


def greedy_decode(transducer: Transducer, frames: NDArray[Any]) -> list[int]:
    transducer.start(frames)
    transducer.advance(transducer.blank)
    tokens: list[int] = []
    frame = emitted_here = 0
    while frame < frames.shape[1]:
        token, duration_index = transducer.choose(frame)
        duration = DURATIONS[duration_index]
        if token != transducer.blank:
            tokens.append(token)
            transducer.advance(token)
            emitted_here += 1
        if duration or token == transducer.blank or emitted_here == MAX_SYMBOLS_PER_FRAME:
            frame += max(duration, 1)
            emitted_here = 0
    return tokens
