"""Progress on stderr: a live line on a terminal, and a sparse log elsewhere."""

import re
import sys
import threading
from contextlib import suppress
from time import monotonic
from types import TracebackType
from typing import Self

from reporting.system.privacy import without_secrets
from reporting.system.progress import Step, Throttle

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
REPEAT_SECONDS = 10.0
HEARTBEAT_SECONDS = 30.0


def printable(text: str) -> str:
    """A title or a driver's output must not drive the terminal, nor a password show on it."""
    return without_secrets(_CONTROL.sub("", text))


class TerminalProgress:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

        self._started = self._logged = monotonic()
        self._line = "Starting"
        self._live = sys.stderr.isatty()
        self._throttle = Throttle(float("inf") if self._live else REPEAT_SECONDS)
        self._closed = threading.Event()
        self._bar = Progress(
            SpinnerColumn(),
            TimeElapsedColumn(),
            BarColumn(bar_width=20),
            TextColumn("{task.description}", markup=False),
            console=Console(stderr=True, force_jupyter=False),
            refresh_per_second=2,  # Drawing competes with the measurement for the CPU.
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(self._line, total=1)

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        else:
            threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._closed.set()
        if self._live:
            self._bar.stop()

    def __call__(self, step: Step) -> None:
        self._line = printable(str(step))
        # A task that reaches its total would stop the clock.
        self._bar.update(self._task, description=self._line, completed=min(step.share or 0, 0.999))
        if self._throttle.admits(step):
            self._log(self._line)

    def _beat(self) -> None:
        while not self._closed.wait(HEARTBEAT_SECONDS / 6):
            if monotonic() - self._logged >= HEARTBEAT_SECONDS:
                self._log(f"Still working: {self._line}")

    def _log(self, line: str) -> None:
        self._logged = monotonic()
        minutes, seconds = divmod(int(self._logged - self._started), 60)
        with suppress(OSError):  # A closed pipe is no reason to lose a run.
            print(f"[{minutes}:{seconds:02}] {line}", file=sys.stderr, flush=True)
