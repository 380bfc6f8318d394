import json
import shlex
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from reporting.cli.common import JsonOption, say, show
from reporting.system.errors import MissingRequirement

if TYPE_CHECKING:
    from reporting.commands.doctor import Checkup


def doctor(
    require: Annotated[
        Literal["hardware", "software"] | None, typer.Option(help="Exit 3 unless there is such a device.")
    ] = None,
    gpu: Annotated[str | None, typer.Option(help="One of several devices, by index or by part of its name.")] = None,
    as_json: JsonOption = False,
    install: Annotated[bool, typer.Option("--install", help="Run the install command, then look again.")] = False,
) -> None:
    """Show this machine's devices and runtimes, and what is missing."""
    from reporting.commands import doctor as command

    checkup = command.doctor(require, gpu)
    status = 0
    if install and checkup.install_command:
        say(f"Running {shlex.join(checkup.install_command)}")
        status = command.install(checkup)
        checkup = command.doctor(require, gpu)
    elif install:
        say("There is nothing to install.")
    show(json.dumps(asdict(checkup), indent=2) if as_json else "\n".join(_describe(checkup)))
    problems = [f"The install command exited with status {status}." if status else None, checkup.problem]
    if any(problems):
        raise MissingRequirement("\n".join(filter(None, problems)))


def _describe(checkup: "Checkup") -> Iterator[str]:
    machine = checkup.machine
    yield f"Machine: {machine.system}, {machine.cpu}, {machine.cores} cores, {machine.memory_bytes / 1e9:.0f} GB"
    yield "Libraries: " + ", ".join(f"{name} {version}" for name, version in machine.libraries.items())
    yield "NVIDIA GPUs: " + (", ".join(f"{gpu.name} ({gpu.driver})" for gpu in machine.nvidia_gpus) or "none")
    yield "Vulkan drivers:" if machine.vulkan_drivers else "Vulkan drivers: none"
    for attempt in machine.vulkan_drivers:
        yield f"  {attempt.manifest}"
        for device in attempt.devices:
            yield f"    {device.name} ({device.kind}), {device.driver}"
            yield "      " + ", ".join(f"{name}: {'yes' if has else 'no'}" for name, has in device.features.items())
        if attempt.error:
            yield f"    error: {attempt.error}"
        if attempt.missing_libraries:
            yield f"    missing libraries: {', '.join(attempt.missing_libraries)}"
    chosen = checkup.device
    yield f"Vulkan device: {chosen.name} ({chosen.kind})" if chosen else "Vulkan device: none"
    yield "Runtimes:"
    yield from (f"  {backend}: {status}" for backend, status in checkup.runtimes.items())
    if checkup.install_command:
        yield f"`doctor --install` runs: {shlex.join(checkup.install_command)}"
