"""What long work says about itself while it runs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic


@dataclass(frozen=True)
class Step:
    """Steps with the same `doing` are one activity, whose count and note move on."""

    doing: str
    done: int | None = None
    total: int | None = None
    note: str = ""

    @property
    def share(self) -> float | None:
        return min(self.done / self.total, 1) if self.done is not None and self.total else None

    def __str__(self) -> str:
        count = "" if self.done is None else f"{self.done}/{self.total or '?'}"
        return " ".join(filter(None, [self.doing, count, self.note]))


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    pass


_listener: ContextVar[Progress] = ContextVar("listener", default=silent)


def announce(step: Step) -> None:
    """For work that is seldom long, and lies too deep to be handed a `Progress`."""
    _listener.get()(step)


@contextmanager
def announcing_to(progress: Progress) -> Iterator[None]:
    token = _listener.set(progress)
    try:
        yield
    finally:
        _listener.reset(token)


class Throttle:
    """Lets a new activity through at once, and a later step of it every so often."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._shown: dict[str, float] = {}

    def admits(self, step: Step) -> bool:
        now = monotonic()
        if step.doing in self._shown and now - self._shown[step.doing] < self._seconds:
            return False
        self._shown[step.doing] = now
        return True
