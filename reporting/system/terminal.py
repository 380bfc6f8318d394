"""What the user sees while a command runs: remarks, and progress on stderr."""

import io
import os
import re
import sys
import threading
from contextlib import suppress
from time import monotonic
from typing import Any, Self

from reporting.system.credentials import without_secrets
from reporting.system.progress import Step, Throttle

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# ./parakeet-report sets this variable to its own name, as it was typed.
LAUNCHER = "PARAKEET_REPORT_LAUNCHER"
REPEAT_SECONDS = 10.0
HEARTBEAT_SECONDS = 30.0


def for_screen(text: str) -> str:
    """A title or a driver's output must not drive the terminal, nor a password show on it."""
    return without_secrets(_CONTROL.sub("", text))


def program() -> str:
    """The command's name, for a stored command. A clone puts none on PATH, and is used through its own script."""
    return "./parakeet-report" if LAUNCHER in os.environ else "parakeet-report"


def notebook_shell() -> Any:
    """The IPython shell, if this process is a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def notice(text: str) -> None:
    """On stderr, except in a notebook, which would show that as a red box."""
    print(text, file=sys.stdout if notebook_shell() else sys.stderr)


class _PipeThatMayClose(io.FileIO):
    def write(self, content: Any) -> int:
        try:
            return super().write(content)
        except BrokenPipeError:
            return len(content)


def ignore_closed_pipes() -> None:
    """Drops what is printed to a closed pipe, so that a reader such as `head` cannot change how a command ends."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream and stream is getattr(sys, f"__{name}__"):
            stream.flush()
            buffer = io.BufferedWriter(_PipeThatMayClose(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=True))


class TerminalProgress:
    """A live line on a terminal, and a sparse log elsewhere."""

    def __init__(self, live: bool = True) -> None:
        """Only the live line needs more than the standard library."""
        self._started = self._logged = monotonic()
        self._line, self._closed = "Starting", threading.Event()
        self._bar = _live_bar(self._line) if live and sys.stderr.isatty() else None
        self._throttle = Throttle(float("inf") if self._bar else REPEAT_SECONDS)

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        else:
            threading.Thread(target=self._beat, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        if self._bar:
            self._bar.stop()

    def __call__(self, step: Step) -> None:
        self._line = for_screen(str(step))
        if self._bar:
            # A task that reaches its total would stop the clock.
            self._bar.update(self._bar.task_ids[0], description=self._line, completed=min(step.share or 0, 0.999))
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


def _live_bar(description: str) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    bar = Progress(
        SpinnerColumn(),
        TimeElapsedColumn(),
        BarColumn(bar_width=20),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True, force_jupyter=False),
        refresh_per_second=2,  # Drawing competes with the measurement for the CPU.
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(description, total=1)
    return bar
