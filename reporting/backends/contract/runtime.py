"""Whether a variant can run here: its backend's pip packages, and the ExecuTorch runtime that it names."""

import os
import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reporting.system.children import call_in_child
from reporting.system.errors import MissingRequirement
from reporting.system.installed import own_version
from reporting.system.libraries import missing_dependencies

IMPORT_SECONDS = 180.0


@dataclass(frozen=True, kw_only=True)
class RuntimePaths:
    """The key `runtime`, for code that has no pydantic."""

    python: str | None = None
    library: str | None = None
    runner: str | None = None
    helper: str | None = None
    adb: str | None = None

    @property
    def binaries(self) -> list[str]:
        return [path for path in (self.helper, self.runner) if path]


def runtime_from_environment(backend: str) -> RuntimePaths:
    """From PARAKEET_REPORT_BACKEND_PYTHON and its siblings."""
    for keys in (("python", "library"), ("runner", "helper")):
        named = {key: path for key in keys if (path := os.environ.get(f"PARAKEET_REPORT_{backend}_{key}".upper()))}
        if named:
            return RuntimePaths(**{key: str(Path(path).expanduser().absolute()) for key, path in named.items()})
    return RuntimePaths()


class RuntimeChecker:
    """Asks each interpreter once, since importing ExecuTorch takes seconds."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str | None, ...], Any] = {}

    def describe(self, runtime: RuntimePaths) -> tuple[str, list[str] | None]:
        """One line on what will execute the program, and its backends. Upstream's binaries cannot list theirs."""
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
            return " and ".join(runtime.binaries), None
        try:
            answer = self._describe(runtime)
        except MissingRequirement as error:
            named = " with ".join(filter(None, [runtime.python or "this interpreter", runtime.library]))
            raise MissingRequirement(f"The ExecuTorch runtime of {named} does not load. {error}") from error
        where = f"ExecuTorch {answer['versions'].get('executorch', '')}".strip()
        where += f" in {runtime.python}" if runtime.python else ""
        where += f" with {runtime.library}" if runtime.library else ""
        return where, answer["backends"]

    def has_tracer(self, runtime: RuntimePaths) -> bool:
        return not runtime.binaries and bool(self._describe(runtime)["tracer"])

    def _describe(self, runtime: RuntimePaths) -> Any:
        return self.ask(
            runtime.python, "reporting.backends.executorch.bindings:describe_runtime", *filter(None, [runtime.library])
        )

    def ask(self, python: str | None, *question: str) -> Any:
        key = (python, *question)
        if key not in self._answers:
            try:
                self._answers[key] = call_in_child(list(question), {}, IMPORT_SECONDS, python)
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


def missing_packages(names: Iterable[str]) -> list[str]:
    """An entry such as executorch/exir is left out: it belongs to the exporter, which may be another interpreter."""
    return [name for name in dict.fromkeys(names) if "/" not in name and not own_version(name)]


def require_packages(who: str, names: Iterable[str]) -> None:
    if missing := missing_packages(names):
        command = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise MissingRequirement(f"{who} needs {' and '.join(missing)}. Run: {command}")
