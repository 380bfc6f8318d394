"""Child processes: they die with their parent, and probes and workers answer with one JSON object a line."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from reporting.system.credentials import is_secret
from reporting.system.errors import MissingRequirement, ReportError

_watchers: dict[int, "subprocess.Popen[bytes]"] = {}
"""By the id of the child that each one watches."""


def spawn(command: Sequence[str | Path], **options: Any) -> "subprocess.Popen[Any]":
    """`subprocess.Popen`, except that the child dies with this process, even after SIGKILL. End it with `kill`."""
    child = subprocess.Popen(command, **options)
    # The shell reads a pipe that nothing writes to, and which the system closes when this process ends.
    _watchers[child.pid] = subprocess.Popen(
        ["/bin/sh", "-c", f"read line; kill -9 {child.pid}"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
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
    if watcher := _watchers.pop(child.pid, None):
        with watcher:
            watcher.kill()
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


def module_command(module: str, python: str | None = None) -> list[str]:
    return [python or sys.executable, str(Path(__file__).with_name("launch.py")), module]


def child_environment(settings: Mapping[str, str]) -> dict[str, str]:
    """A child's log reaches the report, so it never receives a secret that it could print.

    An empty setting removes its variable.
    """
    kept = {name: value for name, value in os.environ.items() if name not in settings and not is_secret(name, value)}
    return kept | {name: value for name, value in settings.items() if value}


def reply(kind: str, **fields: Any) -> None:
    """The child's side. The leading newline ends any line that a start-up script left open."""
    with os.fdopen(int(os.environ["PARAKEET_REPORT_REPLIES"]), "w", closefd=False) as stream:
        stream.write("\n" + json.dumps({"type": kind, **fields}) + "\n")


def parse_message(line: str) -> dict[str, Any] | None:
    """None for a line of other output."""
    try:
        message = json.loads(line[line.index('{"') :])
    except ValueError:
        return None
    return message if "type" in message else None


def call_in_child(question: list[str], settings: Mapping[str, str], timeout: float, python: str | None = None) -> Any:
    """Calls "module:function" with text arguments in a child, because drivers crash and hang."""
    command = [*module_command(__name__, python), *question]
    try:
        finished = capture(command, timeout, env=child_environment(settings))
    except subprocess.TimeoutExpired:
        raise MissingRequirement(f"The probe hung, and was stopped after {timeout:g} s.") from None
    except OSError as error:
        raise MissingRequirement(f"{command[0]} cannot be started: {error.strerror}.") from error
    for message in filter(None, map(parse_message, finished.stdout.splitlines())):
        if message["type"] == "answer":
            return message["value"]
        if message["type"] == "error":
            raise MissingRequirement(message["message"])
    last_words = " ".join(finished.stderr.strip().splitlines()[-2:])[-400:]
    raise MissingRequirement(f"The probe {describe_exit(finished.returncode)}. {last_words}".strip())


if __name__ == "__main__":
    # The child's side of `call_in_child`. It leaves before a driver can crash at exit.
    try:
        answer = resolve_name(sys.argv[1])(*sys.argv[2:])
        reply("answer", value=json.loads(json.dumps(answer, default=asdict)))
    except (ReportError, ImportError) as error:
        reply("error", message=str(error))
    os._exit(0)
