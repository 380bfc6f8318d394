"""One exporting process, seen from the run that started it."""

import json
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reporting.export.child import ERROR_PREFIX, OUTCOME, PROGRESS_PREFIX
from reporting.results.schema import VariantResult
from reporting.system.children import child_environment, module_command
from reporting.system.errors import ReportError
from reporting.system.spawning import describe_exit, kill, spawn

POLL_S = 0.1
_TAIL_CHARACTERS = 4000


class ExportProcess:
    def __init__(
        self, request: dict[str, Any], folder: Path, python: Path | None, timeout: float, settings: Mapping[str, str]
    ) -> None:
        self.folder, self._timeout = folder, timeout
        self._log = folder / "export.log"
        self._started = time.monotonic()
        command = [
            *module_command("reporting.export.child", str(python) if python else None),
            str(folder),
            json.dumps(request),
        ]
        with self._log.open("wb") as log:
            self._process = spawn(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=child_environment(settings)
            )

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def log_tail(self) -> str:
        return self._output()[-_TAIL_CHARACTERS:]

    @property
    def step(self) -> str:
        return self._last_line(PROGRESS_PREFIX) or "starting"

    def _output(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")

    def _last_line(self, prefix: str) -> str | None:
        lines = reversed(self._output().splitlines())
        return next((line.removeprefix(prefix) for line in lines if line.startswith(prefix)), None)

    def poll(self) -> dict[str, Any] | None:
        """The outcome once it has succeeded, and None while it runs."""
        code = self._process.poll()
        if code is None:
            if self.seconds > self._timeout:
                raise ReportError(f"The export took longer than export_timeout, {self._timeout:g} s.")
            return None
        if code:
            raise ReportError(f"The export failed: {self._last_line(ERROR_PREFIX) or f'it {describe_exit(code)}.'}")
        outcome: dict[str, Any] = json.loads((self.folder / OUTCOME).read_bytes())
        return outcome

    def stop(self) -> None:
        kill(self._process)


def run_to_end(
    request: dict[str, Any],
    variant: VariantResult,
    timeout: float,
    settings: Mapping[str, str],
    on_step: Callable[[str], object] = str,
) -> dict[str, Any] | None:
    """For work that leaves no files. Returns its outcome, or fails the variant."""
    with TemporaryDirectory() as folder:
        job, shown = ExportProcess(request, Path(folder), None, timeout, settings), ""
        try:
            while (outcome := job.poll()) is None:
                if job.step != shown:
                    on_step(shown := job.step)
                time.sleep(POLL_S)
            return outcome
        except ReportError as error:
            variant.fail(str(error), job.log_tail)
            return None
        finally:
            job.stop()
