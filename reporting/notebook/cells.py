"""In a Jupyter kernel, a refusal or a press of Stop costs one line, and the next run works."""

import signal
import threading
from functools import cache
from traceback import walk_stack, walk_tb
from types import FrameType, TracebackType
from typing import Any

from reporting.system.errors import ReportError
from reporting.system.terminal import notebook_shell

INTERRUPTED = "Interrupted. Run the cell again to go on: finished exports are kept."
_RETRY_SECONDS = 0.05


@cache
def protect_cells() -> None:
    """The API calls this before it imports anything slow. Outside a kernel it does nothing."""
    if shell := notebook_shell():
        shell.set_custom_exc((ReportError, KeyboardInterrupt), _show_briefly)
        # The kernel puts Python's own handler back for each cell.
        shell.events.register("pre_run_cell", lambda _: _spare_imports())
        _spare_imports()


def _spare_imports() -> None:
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
