"""Device setup on its own: what this machine has, and what it lacks."""

import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from reporting.backends.contract.backend import Backend
from reporting.backends.contract.runtime import RuntimeChecker, RuntimePaths, runtime_from_environment
from reporting.backends.devices.survey import Survey
from reporting.backends.registry import api_of, installed, runs_on_executorch
from reporting.config.interpreters import runtime_environment, tracer_environment
from reporting.config.run import Params
from reporting.config.variant import Variant
from reporting.results.schema import Device, Machine
from reporting.system.errors import MissingRequirement


@dataclass(kw_only=True)
class Checkup:
    machine: Machine
    device: Device | None = None
    """The Vulkan device that a run would get from the drivers in `machine`."""
    problem: str | None = None
    """Why the requirement is not met. With no requirement there is none."""
    install_command: list[str] | None = None
    runtimes: dict[str, str] = field(default_factory=dict)
    """A status line for each backend."""


def doctor(require: Literal["hardware", "software"] | None = None, gpu: str | None = None) -> Checkup:
    """This machine's devices and runtimes. `.problem` says why a requirement is not met."""
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        survey = Survey(Path(scratch), require)
    checkup, devices = Checkup(machine=survey.machine), survey.devices("vulkan")
    try:
        checkup.device = devices.choose(gpu).device
    except MissingRequirement as error:
        checkup.problem = str(error) if require or gpu else None
    unused_gpu = bool(survey.machine.nvidia_gpus and checkup.device and checkup.device.kind != "gpu")
    if checkup.device is None or (unused_gpu and require is None):
        checkup.install_command = devices.install_command()
    checker = RuntimeChecker()
    for name, backend in installed().items():
        try:
            # The Vulkan device has lines of its own.
            if (api := api_of(name, {})) != "vulkan":
                survey.target(api)
            checkup.runtimes[name] = f"available: {_describe_runtime(backend, checker)}"
        except MissingRequirement as error:
            checkup.runtimes[name] = f"missing: {error}"
    return checkup


def _describe_runtime(backend: Backend, checker: RuntimeChecker) -> str:
    runtime = runtime_from_environment(backend.name)
    if not runs_on_executorch(backend.name):
        return backend.check_runtime(checker, runtime, backend.api)
    variant = Variant(backend=backend.name, precision=backend.precisions[0])
    if managed := runtime_environment(Params(), variant):
        if not managed.is_ready:
            return f"ExecuTorch {managed.release.version}, which the first run installs, with the event tracer"
        runtime = RuntimePaths(python=str(managed.python))
    where = backend.check_runtime(checker, runtime, backend.api)
    if checker.has_tracer(runtime):
        return f"{where}, with the event tracer"
    tracer = tracer_environment(Params(), variant)
    return f"{where}, without the event tracer" + (f" (`profile` traces on {tracer.release.version})" if tracer else "")


def install(checkup: Checkup) -> int:
    """Runs the install command, if there is one, and returns its exit status."""
    if not (command := checkup.install_command):
        return 0
    try:
        if "apt-get" in command:
            # Container images ship without package lists.
            subprocess.call([*command[: command.index("apt-get") + 1], "update"], stdout=sys.__stderr__)
        return subprocess.call(command, stdout=sys.__stderr__)
    except OSError as error:
        raise MissingRequirement(f"{command[0]} cannot be started: {error.strerror}. Install as root.") from error
