"""Checks that the runtime which a variant names exists, loads and has its backend."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from reporting.device.libraries import missing_dependencies
from reporting.errors import MissingRequirement
from reporting.process.children import inquire

DELEGATES = {"xnnpack": "XnnpackBackend", "vulkan": "VulkanBackend", "cuda": "CudaBackend"}
IMPORT_SECONDS = 180.0
_REMEDIES = {
    "xnnpack": "Use a published ExecuTorch wheel, or build yours with XNNPACK.",
    "vulkan": "No published ExecuTorch wheel has it. Name your own build as runtime.python, runtime.library or "
    "runtime.helper, or in PARAKEET_REPORT_VULKAN_PYTHON, _LIBRARY or _HELPER. To build one, see "
    "https://docs.pytorch.org/executorch/stable/backends/vulkan/vulkan-overview.html",
    "cuda": "ExecuTorch 1.6.0's wheel for Linux is the first with it: `pip install executorch==1.6.0`, here or in "
    "an interpreter that you name as runtime.python.",
}


@dataclass(frozen=True, kw_only=True)
class RuntimePaths:
    """`params.Runtime`, without pydantic."""

    python: str | None = None
    library: str | None = None
    runner: str | None = None
    helper: str | None = None
    adb: str | None = None

    @property
    def binaries(self) -> list[str]:
        return [path for path in (self.helper, self.runner) if path]


def vulkan_runtime_from_environment() -> RuntimePaths:
    for keys in (("python", "library"), ("runner", "helper")):
        named = {key: path for key in keys if (path := os.environ.get(f"PARAKEET_REPORT_VULKAN_{key.upper()}"))}
        if named:
            return RuntimePaths(**{key: str(Path(path).expanduser().absolute()) for key, path in named.items()})
    return RuntimePaths()


def require_backend(backend: str, registered: list[str], where: str) -> None:
    if backend in DELEGATES and DELEGATES[backend] not in registered:
        raise MissingRequirement(f"{where} has no {DELEGATES[backend]}. {_REMEDIES[backend]}")


class RuntimeChecker:
    """Asks each interpreter once, since importing ExecuTorch takes seconds."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str | None, ...], Any] = {}

    def check(self, backend: str, runtime: RuntimePaths) -> str:
        """One line on what will execute the program."""
        for key in ("helper", "runner") if runtime.binaries else ("python", "library"):
            if (path := getattr(runtime, key)) and not Path(path).is_file():
                raise MissingRequirement(f"runtime.{key} names {path}, which is not a file.")
        if runtime.adb and not runtime.binaries:
            raise MissingRequirement(
                "A phone runs upstream's binaries: name their Android builds as runtime.helper or runtime.runner."
            )
        if runtime.binaries:
            for binary in [] if runtime.adb else runtime.binaries:
                _check_binary(Path(binary))
            return " and ".join(runtime.binaries)
        try:
            answer = self._ask(runtime.python, "runtime", *filter(None, [runtime.library]))
        except MissingRequirement as error:
            named = " with ".join(filter(None, [runtime.python or "this interpreter", runtime.library]))
            raise MissingRequirement(f"The ExecuTorch runtime of {named} does not load. {error}") from error
        where = f"ExecuTorch {answer['versions'].get('executorch', '')}".strip()
        where += f" in {runtime.python}" if runtime.python else ""
        where += f" with {runtime.library}" if runtime.library else ""
        require_backend(backend, answer["backends"], where)
        return where

    def check_torch(self, device: str) -> None:
        if missing := [name for name in ("torch", "transformers") if not find_spec(name)]:
            raise MissingRequirement(f"The eager reference needs `pip install {' '.join(missing)}`.")
        if device == "cuda" and not (answer := self._ask(None, "torch"))["backends"]:
            raise MissingRequirement(
                f"torch {answer['versions']['torch']} cannot use this GPU. Install a CUDA build that fits the driver: "
                "https://pytorch.org/get-started/locally/"
            )

    def _ask(self, python: str | None, *question: str) -> Any:
        key = (python, *question)
        if key not in self._answers:
            try:
                self._answers[key] = inquire(list(question), {}, IMPORT_SECONDS, python)
            except MissingRequirement as error:
                self._answers[key] = error
        if isinstance(self._answers[key], MissingRequirement):
            raise self._answers[key]
        return self._answers[key]


def _check_binary(binary: Path) -> None:
    if not os.access(binary, os.X_OK):
        raise MissingRequirement(f"{binary} is not executable. Run chmod +x on it.")
    if missing := missing_dependencies(binary, {}):
        raise MissingRequirement(f"{binary} cannot start without {', '.join(missing)}. Check LD_LIBRARY_PATH.")
