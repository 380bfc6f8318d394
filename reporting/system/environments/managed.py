"""The cache's environments: one for each ExecuTorch and purpose, made on first use."""

import hashlib
import os
import platform
import shutil
import sys
import time
import venv
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from reporting.system.environments.installer import Installer, locked, megabytes
from reporting.system.environments.releases import Release, release_of
from reporting.system.errors import MissingRequirement
from reporting.system.files import replacing, size_of
from reporting.system.leases import hold
from reporting.system.paths import cache_folder
from reporting.system.progress import Progress, Step

Purpose = Literal["runtime", "exporter", "gpu-exporter"]

_FOLDER = "environments"
# The caller's PYTHONPATH could put another ExecuTorch first, and without bytecode every start would compile torch.
_LAUNCHER = """#!/bin/sh
unset PYTHONPATH PYTHONHOME PYTHONDONTWRITEBYTECODE
exec "${0%/*}/bin/python" "$@"
"""


@dataclass(frozen=True)
class Environment:
    """An exporter's environment holds the runtime too."""

    release: Release
    purpose: Purpose

    @staticmethod
    def of(executorch: str, purpose: Purpose) -> "Environment":
        release = release_of(executorch)
        return Environment(release, "exporter" if purpose == "runtime" and release.runtime_needs is None else purpose)

    @property
    def name(self) -> str:
        wheel = f"-{self.release.digest[:8]}" if self.release.digest else ""
        return f"executorch-{self.release.version}{wheel}-{self.purpose}"

    @property
    def requirements(self) -> list[str]:
        release = self.release
        if self.purpose == "runtime":
            return ["--no-deps", release.requirement, *(release.runtime_needs or ())]
        # `==` also accepts a CPU build, and prefers it where pip can see one.
        not_cpu = f",!={release.torch}+cpu" if self.purpose == "gpu-exporter" else ""
        return [release.requirement, *([f"torch=={release.torch}{not_cpu}"] if release.torch else []), "safetensors"]

    @property
    def folder(self) -> Path:
        # A virtual environment borrows the interpreter that made it.
        base = hashlib.sha256(f"{sys.base_prefix} {platform.machine()}".encode()).hexdigest()[:6]
        return cache_folder(_FOLDER) / f"{self.name}-py{sys.version_info[0]}.{sys.version_info[1]}-{base}"

    @property
    def python(self) -> Path:
        """Written last, so it exists only in a finished environment."""
        return self.folder / "python"

    @property
    def is_ready(self) -> bool:
        return self.python.exists() and (self.folder / "bin" / "python").exists()


def provide(environment: Environment, progress: Progress) -> Path:
    """Its interpreter. No other process prunes the environment while this one lives."""
    hold(environment.folder)
    with locked(Path(f"{environment.folder}.lock"), f"another run that makes {environment.name}", progress):
        if not environment.is_ready:
            try:
                _make(environment, progress)
            except BaseException:
                shutil.rmtree(environment.folder, ignore_errors=True)
                raise
    os.utime(environment.folder)
    return environment.python


def _make(environment: Environment, progress: Progress) -> None:
    started, folder, log = time.monotonic(), environment.folder, Path(f"{environment.folder}.log")
    progress(Step(f"Making the environment {environment.name}, once. pip's output is in {log}"))
    log.unlink(missing_ok=True)
    venv.create(folder, clear=True, symlinks=True)
    installer = Installer(folder, [_pip_script()], log, environment.name, progress)
    cpu_torch = environment.release.torch if environment.purpose == "exporter" else None
    installer.install(environment.requirements, cpu_torch, wheels=environment.requirements)
    with replacing(environment.python) as launcher:
        launcher.write_text(_LAUNCHER)
        launcher.chmod(0o755)
    progress(Step(f"Made {environment.name} in {time.monotonic() - started:.0f} s: {megabytes(size_of(folder))}"))


def _pip_script() -> Path:
    """What `pip --python` runs. Started directly, it has no parent pip to outlive when the run is killed."""
    spec = find_spec("pip")
    if spec is None or spec.origin is None:
        raise MissingRequirement(f"Making an environment needs pip. Run: {sys.executable} -m ensurepip")
    return Path(spec.origin).with_name("__pip-runner__.py")
