"""This interpreter's own Jupyter kernel. It needs no kernelspec and no port, and dies with its parent."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from jupyter_client.manager import AsyncKernelManager

from reporting.system.children import kill, spawn

GRACE_SECONDS = 3.0
_LONGEST_SOCKET_FOLDER = 60  # A Unix socket's whole path has to fit in about 100 bytes.


class Kernel(AsyncKernelManager):
    process: "subprocess.Popen[bytes]"
    stopped_by: BaseException | None = None

    @property
    def has_kernel(self) -> bool:
        return True

    async def _async_is_alive(self) -> bool:
        return self.process.poll() is None

    is_alive = _async_is_alive

    def stop(self, reason: BaseException) -> None:
        """Interrupts the running cell so that it can tidy up, and ends the kernel if it does not."""
        if self.stopped_by:
            self.end()
            return
        self.stopped_by = reason
        self.process.send_signal(signal.SIGINT)
        timer = threading.Timer(GRACE_SECONDS, self.end)
        timer.daemon = True
        timer.start()

    def end(self) -> None:
        if self.process.poll() is None:
            with suppress(psutil.Error):
                for child in psutil.Process(self.process.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
            self.process.kill()


@contextmanager
def start_kernel(log: Path, environment: Mapping[str, str] | None = None) -> Iterator[Kernel]:
    """Returns at once. The kernel gets ready while the caller does other things."""
    short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_SOCKET_FOLDER
    with tempfile.TemporaryDirectory(prefix="parakeet-kernel-", dir=None if short else "/tmp") as scratch:
        kernel = Kernel(transport="ipc", ip=f"{scratch}/ipc", connection_file=f"{scratch}/kernel.json")
        kernel.write_connection_file()
        # The user's IPython profile and plotting backend, and modules in the working folder, stay out of it.
        env = {**os.environ, **(environment or {}), "IPYTHONDIR": scratch, "JPY_PARENT_PID": str(os.getpid())}
        env.pop("MPLBACKEND", None)
        command = [sys.executable, "-P", "-m", "ipykernel", "-f", kernel.connection_file]
        command += ["--InteractiveShellApp.ignore_cwd=True", "--HistoryManager.enabled=False"]
        log.parent.mkdir(exist_ok=True)
        with log.open("ab") as stream:
            kernel.process = spawn(
                command, env=env, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream, start_new_session=True
            )
        try:
            yield kernel
        finally:
            kernel.end()
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(kernel.process.pid, signal.SIGKILL)  # What a dead kernel's cells had started.
            kill(kernel.process)
