"""Device setup on its own: what this machine has, and what it lacks."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from reporting.device.remedy import install_command
from reporting.device.runtimes import DELEGATES, RuntimeChecker, RuntimePaths, vulkan_runtime_from_environment
from reporting.device.survey import Survey
from reporting.errors import MissingRequirement
from reporting.process.spawning import spawn
from reporting.results import Device, Machine


@dataclass(kw_only=True)
class Diagnosis:
    machine: Machine
    device: Device | None = None
    """The Vulkan device that a run would use."""
    problem: str | None = None
    """Why the requirement is not met. With no requirement there is none."""
    install_command: list[str] | None = None
    runtimes: dict[str, str] = field(default_factory=dict)
    """A status line for each backend."""


def diagnose(require: Literal["hardware", "software"] | None, gpu: str | None = None) -> Diagnosis:
    with TemporaryDirectory(prefix="parakeet-report-") as scratch:
        survey = Survey(Path(scratch), require)
    diagnosis = Diagnosis(machine=survey.machine)
    try:
        diagnosis.device = survey.vulkan(gpu).device
    except MissingRequirement as error:
        diagnosis.problem = str(error) if require or gpu else None
    unused_gpu = bool(survey.machine.nvidia_gpus and diagnosis.device and diagnosis.device.kind != "gpu")
    if diagnosis.device is None or (unused_gpu and require is None):
        diagnosis.install_command = install_command(survey.machine, require)
    checker = RuntimeChecker()
    for backend in DELEGATES:
        runtime = vulkan_runtime_from_environment() if backend == "vulkan" else RuntimePaths()
        try:
            where = checker.check(backend, runtime)
            if backend == "cuda":
                survey.cuda(None)
            diagnosis.runtimes[backend] = f"available: {where}"
        except MissingRequirement as error:
            diagnosis.runtimes[backend] = f"missing: {error}"
    return diagnosis


def install(diagnosis: Diagnosis) -> int:
    """Runs the install command, if there is one, and returns its exit status."""
    if not (command := diagnosis.install_command):
        return 0
    try:
        if "apt-get" in command:
            # Container images ship without package lists.
            spawn([*command[: command.index("apt-get") + 1], "update"], stdout=sys.__stderr__).wait()
        return spawn(command, stdout=sys.__stderr__).wait()
    except OSError as error:
        raise MissingRequirement(f"{command[0]} cannot be started: {error.strerror}. Install as root.") from error
