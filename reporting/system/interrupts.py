"""Ctrl-C and SIGTERM, as an exception that arrives where it is safe."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        super().__init__(f"Interrupted by {signal.Signals(number).name}.")
        self.exit_code = 128 + number


@contextmanager
def on_interrupt(handle: Callable[[Interrupted], object]) -> Iterator[None]:
    """A signal that was ignored on entry, as under nohup, stays ignored. SIGINT is the exception: shells ignore it
    in every background job, and CI still sends it to cancel one."""
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in SIGNALS:
            if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:
                previous[number] = signal.signal(number, lambda received, _: handle(Interrupted(received)))
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def throw(interruption: Interrupted) -> None:
    raise interruption
