"""Progress inside a notebook: one output that updates in place, so the saved notebook holds only its last state."""

import sys
from html import escape
from time import monotonic
from types import TracebackType
from typing import Any, Self
from uuid import uuid4

from reporting.errors import ReportError
from reporting.pipeline.progress import TerminalProgress, Throttle, count_in

# The command reads this entry of an output's metadata, and relays it to the terminal.
METADATA_KEY = "parakeet_report_progress"


class CellProgress:
    def __init__(self, title: str) -> None:
        self._title, self._id, self._started = title, uuid4().hex, monotonic()
        self._throttle = Throttle(0.5)
        self._shown = False

    def __enter__(self) -> Self:
        self._show(self._title, None, "open")
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        outcome = "stopped after" if error else "done in"
        self._show(f"{self._title}: {outcome} {monotonic() - self._started:.1f} s", (int(not error), 1), "close")
        if isinstance(error, ReportError):
            # IPython shows this in place of a traceback.
            error._render_traceback_ = lambda: [str(error)]  # type: ignore[attr-defined]

    def __call__(self, line: str) -> None:
        if self._throttle.admits(line):
            self._show(line, count_in(line), "update")

    def _show(self, line: str, count: tuple[int, int] | None, event: str) -> None:
        from IPython.display import display

        fill = f' value="{count[0]}" max="{count[1]}"' if count else ""
        html = f'<progress{fill}></progress> <span class="tex2jax_ignore mathjax_ignore">{escape(line)}</span>'
        display(
            {"text/html": html, "text/plain": line},
            raw=True,
            metadata={METADATA_KEY: {"line": line, "event": event}},
            display_id=self._id,
            update=self._shown,
        )
        self._shown = True


def notebook_shell() -> Any:
    """The IPython shell, if this process is a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def show_progress(title: str) -> CellProgress | TerminalProgress:
    return CellProgress(title) if notebook_shell() else TerminalProgress()
