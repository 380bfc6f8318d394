"""The exporting process, and how a run starts and follows it.

It may run under another interpreter, which needs only torch, ExecuTorch and safetensors.
"""

import gc
import json
import logging
import subprocess
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reporting.backends.contract.recipe import Recipe
from reporting.backends.registry import backend_named, load_part
from reporting.parakeet.quantization import own_files
from reporting.results.schema import VariantResult
from reporting.system.children import child_environment, describe_exit, kill, module_command, spawn
from reporting.system.errors import ReportError

POLL_S = 0.1
_TAIL_CHARACTERS = 4000
PROGRESS_PREFIX = "progress: "
ERROR_PREFIX = "error: "
OUTCOME = "outcome.json"


class ExportProcess:
    def __init__(
        self, request: dict[str, Any], folder: Path, python: Path | None, timeout: float, settings: Mapping[str, str]
    ) -> None:
        self.folder, self._timeout = folder, timeout
        self._log = folder / "export.log"
        self._started = time.monotonic()
        command = [
            *module_command(__name__, str(python) if python else None),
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


def _report(step: object) -> None:
    print(f"{PROGRESS_PREFIX}{step}", flush=True)


def _export(job: dict[str, Any], folder: Path) -> dict[str, Any]:
    if job.get("program"):
        from reporting.backends.executorch.contents import Contents

        contents = Contents(Path(job["program"]), job["backend"])
        return {"methods": [asdict(method) for method in contents.methods()], "holds": contents.precision()}

    import torch

    recipe = Recipe(**job["recipe"])
    if job.get("calibrate"):
        from reporting.backends.contract.modules import Modules

        Modules(Path(job["model"]), recipe, _report).calibrate()
        return {}
    backend = backend_named(recipe.backend)
    build = load_part(backend, str(backend.builder))
    # A partitioner may turn on informational logging for the whole process.
    logging.disable(logging.INFO)
    torch.set_num_threads(job["threads"])
    built = build(Path(job["model"]), recipe, folder, _report)
    own_files.save(folder)
    methods = [asdict(method) for method in built.methods]
    return {"methods": methods, "quantized_share": built.quantized_share, "notes": built.notes}


def main() -> None:
    warnings.simplefilter("ignore")
    # Tracing makes millions of small objects, and at the default threshold collection takes an eighth of its time.
    gc.set_threshold(100_000)
    folder, job = Path(sys.argv[1]), json.loads(sys.argv[2])
    try:
        outcome = _export(job, folder)
    except (ReportError, OSError) as error:
        sys.exit(f"{ERROR_PREFIX}{error}")
    except Exception as error:
        traceback.print_exc()
        first_line = str(error).strip().partition("\n")[0]
        sys.exit(f"{ERROR_PREFIX}{type(error).__name__}: {first_line[:500]}")
    (folder / OUTCOME).write_text(json.dumps(outcome), encoding="utf-8")
    gc.freeze()  # Or the interpreter spends a second at exit, collecting what torch made.


if __name__ == "__main__":
    main()
