"""What a family's decoder is given and what it offers, with the simplest one: CTC's best path."""

from itertools import groupby
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

FRAME_SECONDS = 0.08
LOGITS = "_logits"
"""Ends the name of a method's twin, which returns its logits in place of its choice. Only divergence calls it."""
Steps = list[tuple[int, int]]
"""A path through a clip: each frame that was looked at, and the token that was chosen there."""


class Token(NamedTuple):
    id: int
    start: int
    """The encoder frame at which it was emitted."""
    end: int
    """The frame after its last."""


class Decoder(Protocol):
    def decode(self, frames: NDArray[Any]) -> list[Token]:
        """The tokens of one clip, from the encoder's [1, T, width]."""

    def follow(self, frames: NDArray[Any], steps: Steps | None = None) -> tuple[Steps, NDArray[Any]] | None:
        """The tokens' logits at each of these steps, or of those of its last `decode`. None if it has no logits."""

    def state_is_finite(self) -> bool: ...


class Program(Protocol):
    """An export's methods, in whichever runtime has loaded them."""

    def call(self, method: str, *inputs: Any) -> Any: ...

    def offers(self, method: str) -> bool: ...

    def tensor(self, array: NDArray[Any]) -> Any:
        """The runtime's own kind of tensor, sharing the array's memory."""

    def constant(self, name: str) -> int: ...

    def zeros(self, method: str, index: int) -> NDArray[Any]:
        """In the shape and type of one of a method's inputs."""


class Reference(Protocol):
    """transformers' own model. A decoder adds the time of its calls to `busy_s`."""

    model: Any
    busy_s: float


class BestPath:
    """Takes each frame's best token, joins repeats, and drops the blanks."""

    def __init__(self, blank: int) -> None:
        self.blank = blank

    def decode(self, frames: NDArray[Any]) -> list[Token]:
        tokens, start = [], 0
        for token, repeats in groupby(frames[0].argmax(axis=1).tolist()):
            tokens.append(Token(token, start, start := start + len(list(repeats))))
        return [token for token in tokens if token.id != self.blank]

    def follow(self, frames: NDArray[Any], steps: Steps | None = None) -> tuple[Steps, NDArray[Any]]:
        return steps or list(enumerate(frames[0].argmax(axis=1).tolist())), frames[0]

    def state_is_finite(self) -> bool:
        """It keeps none."""
        return True
