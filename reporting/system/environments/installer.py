"""pip, with its output in a log and its progress as steps. Standard library only, since set-up runs it first."""

import fcntl
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from reporting.system.children import describe_exit, kill, spawn
from reporting.system.credentials import without_secrets
from reporting.system.errors import MissingRequirement
from reporting.system.files import size_of
from reporting.system.progress import Progress, Step

TORCH_INDEXES = "https://download.pytorch.org/whl"
_POLL_S = 0.5
_INSTALLING = re.compile(r"^Installing collected packages: (.+)", re.MULTILINE)
_FETCHING = re.compile(r"^ *(?:Downloading|Using cached) (?:\S*/)?([^\s/-]+)-\S+ \((.+?)\)", re.MULTILINE)
_CAUSE = re.compile(r"^ *((?:ERROR|error): .+|The user requested .+)", re.MULTILINE)


class _PipFailed(Exception):
    """The message is pip's own account of the cause."""


@dataclass
class Installer:
    """Installs into the virtual environment `folder`. pip's own settings choose where packages come from."""

    folder: Path
    pip: Sequence[str | Path]
    """The arguments that make the environment's interpreter run pip."""
    log: Path
    title: str
    progress: Progress
    half_done: bool = False
    """Whether pip stopped after it had begun to change the environment."""

    def install(self, arguments: Sequence[str], cpu_torch: str | None, wheels: Sequence[str]) -> None:
        """Takes the CPU build of the torch version `cpu_torch` first. `wheels` is what to download for use offline."""
        try:
            if cpu_torch:
                self._prefer_cpu_torch(cpu_torch)
            self._run_pip(*arguments)
        except _PipFailed as error:
            raise MissingRequirement(
                f"pip could not install into {self.folder}:\n{error}\nIts log is {self.log}.\n"
                "Without a network, fetch the wheels on a machine with the same Python and processor:\n"
                f"  pip download --dest wheels {shlex.join(wheels)}\n"
                "Copy that folder here, and run again with PIP_NO_INDEX=1 and PIP_FIND_LINKS=/path/to/wheels."
            ) from None

    def _run_pip(self, *arguments: str) -> None:
        # Compiling every module of torch would take longer than the rest. Python compiles those that it imports.
        options = ["--no-compile", "--no-input", "--disable-pip-version-check", "--progress-bar", "off"]
        command = [self.folder / "bin" / "python", *self.pip, "install", *options, *arguments]
        # pip would take a package on PYTHONPATH for installed.
        settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        with self.log.open("ab", buffering=0) as log, TemporaryDirectory(dir=self.folder) as downloads:
            log.write(without_secrets(f"$ pip install {shlex.join(arguments)}\n").encode())
            start, before = log.tell(), self._distributions()
            settings |= {"TMPDIR": downloads, "PYTHONUNBUFFERED": "1"}
            child = spawn(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=settings)
            try:
                while child.poll() is None:
                    if step := self._step(self._output(start), before, Path(downloads)):
                        self.progress(step)
                    with suppress(subprocess.TimeoutExpired):
                        child.wait(_POLL_S)
            finally:
                kill(child)
                output = self._output(start)
                self.half_done = bool(child.returncode and _INSTALLING.search(output))
        if child.returncode:
            causes = [cause[:300] for cause in _CAUSE.findall(output)[-3:]]
            raise _PipFailed("\n".join(f"  {cause}" for cause in causes or [f"pip {describe_exit(child.returncode)}."]))

    def _prefer_cpu_torch(self, version: str) -> None:
        """PyPI's torch for Linux brings gigabytes of CUDA libraries. Where no CPU build can be had, it has to do."""
        if sys.platform != "linux" or {f"torch-{version}", f"torch-{version}+cpu"} & self._distributions():
            return
        index = os.environ.get("PARAKEET_REPORT_TORCH_INDEX", f"{TORCH_INDEXES}/cpu")
        for source in [[], *([["--index-url", index, "--timeout", "15"]] if index else [])]:
            try:
                return self._run_pip("--no-deps", "--retries", "1", *source, f"torch=={version}+cpu")
            except _PipFailed:
                if self.half_done:
                    raise
        self.progress(Step(f"No CPU build of torch {version} is in reach. Taking the usual one, with 3 GB for CUDA"))

    def _distributions(self) -> set[str]:
        """As NAME-VERSION."""
        return {path.stem for path in self.folder.glob("lib/python*/site-packages/*.dist-info")}

    def _output(self, start: int) -> str:
        return self.log.read_bytes()[start:].decode(errors="replace")

    def _step(self, output: str, before: set[str], downloads: Path) -> Step | None:
        if installing := _INSTALLING.search(output):
            names = installing[1].split(", ")
            current = min(len(self._distributions() - before) + 1, len(names))
            return Step(f"{self.title}: installing", current, len(names), names[current - 1])
        if fetched := _FETCHING.findall(output):
            name, size = fetched[-1]
            return Step(f"{self.title}: downloading", note=f"{name} ({size}), {megabytes(size_of(downloads))} so far")
        return None


@contextmanager
def locked(file: Path, other: str, progress: Progress) -> Iterator[None]:
    """Lets one process at a time make an environment. `other` names the process that this one may have to wait for."""
    with os.fdopen(os.open(file, os.O_RDONLY | os.O_CREAT, 0o666)) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(Step(f"Waiting for {other}"))
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def megabytes(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:,.0f} MB"
