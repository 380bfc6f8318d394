"""Progress inside a notebook: one output that updates in place, so the saved notebook holds only its last state."""

from contextlib import redirect_stderr
from dataclasses import asdict
from html import escape
from io import StringIO
from time import monotonic
from types import TracebackType
from typing import Self
from uuid import uuid4

from reporting.system.privacy import clean
from reporting.system.progress import Step, Throttle
from reporting.system.terminal import TerminalProgress, notebook_shell

# The command reads this entry of an output's metadata, and relays it to the terminal.
METADATA_KEY = "parakeet_report_progress"
LONGEST_MESSAGES = 20_000


class CellProgress:
    def __init__(self, title: str) -> None:
        self._title, self._id, self._started = title, uuid4().hex, monotonic()
        self._throttle = Throttle(0.5)
        self._shown = False
        # Jupyter paints standard error red, and libraries write their chatter there.
        self._messages = StringIO()
        self._capture = redirect_stderr(self._messages)

    def __enter__(self) -> Self:
        self._capture.__enter__()
        self._show(Step(self._title), None, "open")
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._capture.__exit__(None, None, None)
        outcome = "stopped after" if error else "done in"
        self._show(Step(f"{self._title}: {outcome} {monotonic() - self._started:.1f} s"), 0 if error else 1, "close")

    def __call__(self, step: Step) -> None:
        if self._throttle.admits(step):
            self._show(step, step.share, "update")

    def _show(self, step: Step, share: float | None, event: str) -> None:
        from IPython.display import display

        line, fill = str(step), "" if share is None else f' value="{share:.3f}"'
        html = f'<progress{fill}></progress> <span class="tex2jax_ignore mathjax_ignore">{escape(line)}</span>'
        if event == "close" and (messages := clean(self._messages.getvalue().strip())[-LONGEST_MESSAGES:]):
            html += f"<details><summary>Messages</summary><pre>{escape(messages)}</pre></details>"
        display(
            {"text/html": html, "text/plain": line},
            raw=True,
            metadata={METADATA_KEY: {"step": asdict(step), "event": event}},
            display_id=self._id,
            update=self._shown,
        )
        self._shown = True


def show_progress(title: str) -> CellProgress | TerminalProgress:
    return CellProgress(title) if notebook_shell() else TerminalProgress()
