"""What a family's decoder is given, and what it offers."""

from typing import Any, Protocol

from numpy.typing import NDArray

LOGITS = "_logits"
"""Ends the name of a method's twin, which returns its logits in place of its choice. Only divergence calls it."""
Steps = list[tuple[int, int]]
"""A path through a clip: each frame that was looked at, and the token that was chosen there."""


class Decoder(Protocol):
    def decode(self, frames: NDArray[Any]) -> list[int]:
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
