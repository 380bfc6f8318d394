"""Children that die with their parent, and words for how they ended."""

import atexit
import ctypes
import os
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

_PR_SET_PDEATHSIG = 1
_children: "weakref.WeakSet[subprocess.Popen[Any]]" = weakref.WeakSet()


def spawn(command: Sequence[str | Path], **options: Any) -> "subprocess.Popen[Any]":
    """`subprocess.Popen`, except that Linux kills the child when this process dies, even by SIGKILL.

    Other systems end it only at a normal exit.
    """
    if sys.platform == "linux":
        options["preexec_fn"] = _dying_with_parent()
    if sys.platform != "linux" or threading.current_thread() is threading.main_thread():
        child = subprocess.Popen(command, **options)
    else:
        started: Future[subprocess.Popen[Any]] = Future()
        threading.Thread(target=_start_and_outlast, args=(command, options, started), daemon=True).start()
        child = started.result()
    _children.add(child)
    return child


def capture(command: Sequence[str | Path], timeout: float, **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs a child to its end and returns its output. Past `timeout` it is killed and TimeoutExpired is raised."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    child = spawn(command, encoding="utf-8", errors="replace", **(pipes | options))
    try:
        output, errors = child.communicate(timeout=timeout)
    finally:
        kill(child)
    return subprocess.CompletedProcess(command, child.returncode, output, errors)


def kill(child: "subprocess.Popen[Any]") -> None:
    """A process stuck inside a driver can outlast SIGKILL, so the wait is bounded."""
    child.kill()
    with suppress(subprocess.TimeoutExpired):
        child.wait(10)
    for stream in (child.stdin, child.stdout, child.stderr):
        if stream:
            with suppress(OSError):
                stream.close()


def describe_exit(code: int) -> str:
    """Completes "The process ...", as in "was killed by SIGSEGV (Segmentation fault)"."""
    if code >= 0:
        return f"exited with status {code}"
    if code == -signal.SIGKILL:
        return "was killed by SIGKILL, which usually means that it ran out of memory"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-code, f'signal {-code}')} ({signal.strsignal(-code)})"


def _dying_with_parent() -> Callable[[], None]:
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def in_child() -> None:
        prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
        if os.getppid() != parent:
            os._exit(1)

    return in_child


def _start_and_outlast(
    command: Sequence[str | Path], options: dict[str, Any], started: "Future[subprocess.Popen[Any]]"
) -> None:
    """Linux sends the signal when the starting thread ends, so this thread lasts as long as the child."""
    try:
        child = subprocess.Popen(command, **options)
    except Exception as error:
        started.set_exception(error)
        return
    started.set_result(child)
    with suppress(ChildProcessError):
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)


@atexit.register
def _end_children() -> None:
    for child in list(_children):
        child.kill()
