"""What a Jupyter cell shows: progress in one output, and one line for a refusal or a press of Stop."""

import os
import signal
import sys
import threading
from contextlib import redirect_stderr
from dataclasses import asdict
from functools import cache
from html import escape
from io import StringIO
from time import monotonic
from traceback import walk_stack, walk_tb
from types import FrameType, TracebackType
from typing import Any, Self
from uuid import uuid4

from reporting.system.errors import ReportError
from reporting.system.installed import leave_out_slow_imports
from reporting.system.privacy import clean
from reporting.system.progress import Step, Throttle
from reporting.system.terminal import TerminalProgress, notebook_shell

INTERRUPTED = "Interrupted. Run the cell again to go on: finished exports are kept."
_RETRY_SECONDS = 0.05
# The command reads this entry of an output's metadata, and relays it to the terminal.
METADATA_KEY = "parakeet_report_progress"
LONGEST_MESSAGES = 20_000


@cache
def protect_cells() -> None:
    """The API calls this before it imports anything slow. Outside a kernel it does nothing."""
    if shell := notebook_shell():
        shell.set_custom_exc((ReportError, KeyboardInterrupt), _show_briefly)
        # The kernel puts Python's own handler back for each cell.
        shell.events.register("pre_run_cell", lambda _: _defer_interrupts_in_imports())
        _defer_interrupts_in_imports()


def _defer_interrupts_in_imports() -> None:
    in_main_thread = threading.current_thread() is threading.main_thread()
    if in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt_between_imports)


def _interrupt_between_imports(number: int, frame: FrameType | None) -> None:
    """A half-imported matplotlib or torch stays broken until the kernel restarts, so the interrupt waits."""
    if not any(caller.f_code.co_name == "_find_and_load" for caller, _ in walk_stack(frame)):
        raise KeyboardInterrupt
    again = threading.Timer(_RETRY_SECONDS, signal.pthread_kill, [threading.get_ident(), number])
    again.daemon = True
    again.start()


def _show_briefly(shell: Any, kind: type, error: BaseException, traceback: TracebackType, tb_offset: Any) -> None:
    """An interrupt in the user's own code keeps its traceback, which shows where the time went."""
    modules = {str(frame.f_globals.get("__name__")) for frame, _ in walk_tb(traceback)} - {__name__}
    if any(module.partition(".")[0] == "reporting" for module in modules):
        line = str(error) if isinstance(error, ReportError) else INTERRUPTED
        error._render_traceback_ = lambda: [line]  # type: ignore[attr-defined]
    shell.showtraceback((kind, error, traceback), tb_offset=tb_offset)


def prepare_kernel(cwd: str, notebook_folder: str) -> None:
    """Runs before each notebook of a command. They share a kernel, to pay for its imports once, but no variables."""
    notebook_shell().reset(new_session=True, aggressive=False)
    os.chdir(cwd)
    sys.path.append(notebook_folder)
    leave_out_slow_imports()
    _offer_tables_as_csv()


def _offer_tables_as_csv() -> None:
    """A displayed DataFrame then carries its cells as data, which the report can escape."""
    from IPython.core.formatters import BaseFormatter

    def as_csv(frame: Any) -> str:
        return str(frame.to_csv(index=type(frame.index).__name__ != "RangeIndex", float_format="%.6g"))

    formatters = notebook_shell().display_formatter
    formatter = BaseFormatter(parent=formatters, format_type="text/csv", print_method="_repr_csv_")
    for module in ("pandas", "pandas.core.frame"):
        formatter.for_type_by_name(module, "DataFrame", as_csv)
    formatters.formatters["text/csv"] = formatter


class CellProgress:
    """One output that updates in place, so the saved notebook holds only its last state."""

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

    def __exit__(self, kind: object, error: BaseException | None, _: object) -> None:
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
