"""A child that answers in lines of JSON, within a time limit. All else that it prints goes to its log."""

import os
import re
import selectors
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from reporting.measure.cpu_load import comes_to_rest
from reporting.measure.runner import Fault
from reporting.system.children import child_environment, describe_exit, kill, parse_message, spawn

EXIT_SECONDS = 30.0
_TAIL_BYTES, _TAIL_LINES = 4000, 40
_POLL_SECONDS = 0.01


def log_tail(log: Path) -> str | None:
    with log.open("a+b") as stream:
        stream.seek(max(0, log.stat().st_size - _TAIL_BYTES))
        text = re.sub(r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f]", "", stream.read().decode(errors="replace"))
    return "\n".join(text.strip().splitlines()[-_TAIL_LINES:]) or None


class Ended(Fault):
    """The child ended before it answered."""


class Channel:
    def __init__(self, what: str, command: list[str], settings: Mapping[str, str], log: Path, timeout: float) -> None:
        self.what, self.log, self.timeout = what, log, timeout
        self._unread = b""
        pipe, environment = subprocess.PIPE, child_environment(settings)
        with log.open("ab") as stream:
            try:
                # A group of its own lets `kill` reach what a wrapper script started.
                self.child = spawn(
                    command, stdin=pipe, stdout=pipe, stderr=stream, env=environment, start_new_session=True
                )
            except OSError as error:
                raise Fault(f"{command[0]} cannot be started: {error.strerror}.", missing=True) from error
        assert self.child.stdin and self.child.stdout
        self._input, self._output = self.child.stdin, self.child.stdout
        os.set_blocking(self._input.fileno(), False)
        # When memory runs out, the kernel should take this child and leave the run.
        with suppress(OSError):
            Path(f"/proc/{self.child.pid}/oom_score_adj").write_text("1000")

    def send(self, request: bytes) -> None:
        """For a request small enough for the pipe. If the child has died, the next `ask` says how."""
        with suppress(BrokenPipeError):
            os.write(self._input.fileno(), request)

    def ask(self, request: bytes, doing: str, timeout: float | None = None) -> dict[str, Any]:
        """Sends `request`, which may be empty, and returns the next message that is not a status."""
        self._signal(signal.SIGCONT)
        limit = timeout or self.timeout
        deadline = time.monotonic() + limit
        unsent = memoryview(request)
        while True:
            while b"\n" in self._unread:
                line, self._unread = self._unread.split(b"\n", 1)
                if (message := parse_message(line.decode(errors="replace"))) is None:
                    self._note(line)
                elif message["type"] != "status":
                    return message
            if time.monotonic() > deadline:
                raise self._late(doing, limit)
            # Asked before the wait, or a child that answers and exits just after it would lose its answer.
            gone = self.child.poll() is not None
            readable, writable = self._wait(bool(unsent), 0.5)
            if writable:
                try:
                    unsent = unsent[os.write(self._input.fileno(), unsent) :]
                except BrokenPipeError:
                    unsent = unsent[:0]
            chunk = os.read(self._output.fileno(), 1 << 16) if readable else b""
            if not chunk and (readable or gone):
                raise self._died(doing)
            self._unread += chunk

    def run_to_end(self, doing: str, watch: Callable[[int], None]) -> str:
        """All that the child prints. `watch` gets its process id every few milliseconds."""
        deadline = time.monotonic() + self.timeout
        while time.monotonic() < deadline:
            watch(self.child.pid)
            if self._wait(False, _POLL_SECONDS)[0]:
                if not (chunk := os.read(self._output.fileno(), 1 << 16)):
                    self._note(self._unread)
                    return self._unread.decode(errors="replace")
                self._unread += chunk
        raise self._late(doing, self.timeout)

    def rest(self) -> None:
        """Returns once the child is off the CPU. One whose threads keep spinning is paused until it is next asked."""
        if not comes_to_rest(self.child.pid):
            self._signal(signal.SIGSTOP)

    def close(self) -> str | None:
        """Ends its input, and says how it ended if that was not cleanly."""
        self._signal(signal.SIGCONT)
        self._input.close()
        try:
            code = self.child.wait(min(EXIT_SECONDS, max(self.timeout, 5)))
        except subprocess.TimeoutExpired:
            return "did not exit, and was killed"
        finally:
            self.kill()
        return describe_exit(code) if code else None

    def kill(self) -> None:
        self._signal(signal.SIGKILL)
        kill(self.child)

    def _signal(self, number: signal.Signals) -> None:
        # Once the child has been killed, its id may be another's.
        if not self._output.closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.child.pid, number)

    def _wait(self, sending: bool, seconds: float) -> tuple[bool, bool]:
        with selectors.DefaultSelector() as selector:
            selector.register(self._output, selectors.EVENT_READ)
            if sending:
                selector.register(self._input, selectors.EVENT_WRITE)
            ready = [key.fileobj for key, _ in selector.select(seconds)]
        return self._output in ready, self._input in ready

    def _note(self, output: bytes) -> None:
        if output.strip():
            with self.log.open("ab") as stream:
                stream.write(output + b"\n")

    def _late(self, doing: str, limit: float) -> Fault:
        self.kill()
        message = f"{self.what} timed out: it hung while {doing}, and was killed after {limit:g} s (`timeout`)."
        return Fault(message, log_tail(self.log))

    def _died(self, doing: str) -> Fault:
        self._note(self._unread)
        return Ended(f"While {doing}, {self.what.lower()} {self.close() or 'exited'}.", log_tail(self.log))
